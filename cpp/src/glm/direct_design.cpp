// A design whose Hessian is formed and factored. The rows are first reduced as for a Gaussian fit, which
// checks them, fixes the scales and shows how to choose the coordinates:
//
//   - well-conditioned tall columns with a diagonal penalty serve as they are, once centred;
//   - well-conditioned wide ones give way to the Cholesky factor of their dual, LL' = ZZ', which has n₀
//     columns and d = 1. So Z is read once, however many steps there are;
//   - any others give way to their principal components ZEΛ^−½, with d = 1 / λ. These are orthonormal, so
//     collinearity does not reach the Hessian.
//
// Rows are read in dense blocks. But those of a well-conditioned X that is nearly all zeros are summed over
// their nonzeros, and only the sums go into these coordinates.
#include <cmath>

#include "fit/fitting.hpp"
#include "glm/design.hpp"
#include "glm/nonzeros.hpp"
#include "linalg/cholesky.hpp"
#include "model/terms.hpp"
#include "rows/sparse_rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// A is stored if it stays in cache or, where each block costs a product, up to 128 MB. Otherwise every pass
// reads the caller's rows again.
constexpr Index kCachedSize = 1 << 16, kMostStoredSize = 1 << 24;
// Up to this order each thread sums a Hessian of its own. Beyond it they share each product.
constexpr Index kMostPrivateOrder = 1024;
// Products with a triangle take this many of its columns at a time, and skip the zeros below them.
constexpr Index kPanelColumns = 48;

// A nonzero costs a leverage about as much as 16 cells of a dense block do. Taking a Hessian into other
// coordinates costs as much as 3p dense rows.
bool has_few_nonzeros(const Data& data) {
  const Index n = data.size(), p = data.x.columns;
  return data.x.sparse && 16 * entries_per_row(data.x) < static_cast<double>(p) && n > 3 * p &&
         n * p > kCachedSize;
}

Vector row_squares(const Matrix& a) {
  Vector squares(padded(a.rows()));
  glm_kernels().row_products(rows_of(a), a.rows(), a.columns(), nullptr, squares.data());
  squares.resize(a.rows());
  return squares;
}

Matrix as_column(const double* values, Index count) {
  Matrix column(count, 1);
  for (Index i = 0; i < count; ++i) column[i][0] = values[i];
  return column;
}

// U⁻¹, where U'U is the Hessian plus the diagonal.
Matrix inverse_root(const Matrix& hessian, const double* diagonal) {
  Matrix identity(hessian.rows(), hessian.rows());
  for (Index j = 0; j < identity.rows(); ++j) identity[j][j] = 1;
  Matrix work = augment(hessian, identity, diagonal);
  cholesky(work);
  return transpose(right_part(work, identity.rows()));
}

class DirectDesign final : public SingleDesign {
 public:
  DirectDesign(const Data& data, const Scaling& scaling) : data_(data), n_(data.size()) {
    const bool tall = n_ >= data.x.columns + scaling.unpenalized();
    Problem problem = pose(data, scaling, {tall ? Demand::criterion : Demand::spectrum});
    const Gram* sums = std::get_if<Gram>(&problem.reduction.form);
    const Index used = problem.basis.order() + std::ssize(problem.basis.mixing.unpenalized);
    const bool is_plain = sums && sums->nullity == 0 && !recodes(scaling) && used == data.x.columns;
    if (sums && has_few_nonzeros(data))
      nonzeros_.emplace(data, problem.basis, scaling.intercept || !is_plain);
    if (is_plain) {
      use_columns(std::move(problem.basis), scaling, *sums);
    } else {
      meet(problem, {}, &data);
      const Dual* dual = problem.basis.order() > 0 ? std::get_if<Dual>(&problem.reduction.form) : nullptr;
      dual ? use_dual(std::move(problem.basis), *dual) : use_components(std::move(problem));
    }
    if (basis.intercept) penalty.push_back(0), size.push_back(1);
    cheap_hessians = n_ * order <= kCachedSize && order < kCostlyOrder;
  }

  MoveSums linearize(GlmResponses& responses, const Vector& point, Vector& gradient,
                     Matrix* hessian) const override {
    if (nonzeros_) return linearize_nonzeros(responses, point, gradient, hessian);
    struct Sums {
      MoveSums moved;
      Matrix gradient, hessian;
    };
    Vector coefficients = point;
    coefficients.resize(padded(order), 0.0);
    const auto sum_part = [&](int part, int parts) {
      Sums sums{{}, Matrix(1, order), hessian ? Matrix(order, order) : Matrix()};
      Matrix weighted = Matrix::uninitialized(hessian ? block_size() : 0, order);
      Vector scores(block_size(), 0.0), curvatures(block_size());
      for_each_block(part, parts, [&](Index first, Index count, Strided<const double> rows) {
        glm_kernels().row_products(rows, count, order, coefficients.data(), scores.data());
        glm_kernels().linearize(responses.run(first, count), scores.data(), curvatures.data(),
                                &responses.eta[first], sums.moved);
        Product product{1, order, count, {scores.data(), 0}, rows, into(sums.gradient), Update::add};
        if (hessian) {
          multiply(product);
          linalg_kernels().scale_rows(rows, count, order, curvatures.data(), 1, into(weighted));
          product = {
              order,       order, count, {rows.data, 1, rows.row_step}, rows_of(weighted), into(sums.hessian),
              Update::add, true};
        }
        if (stored_.empty()) fetch_ahead(data_, first + count, std::min(count, n_ - first - count), product);
        multiply(product);
      });
      return sums;
    };
    const int parts = hessian && order > kMostPrivateOrder ? 1 : threads_for_pass(hessian ? order : 0);
    Sums sums = reduce_parts(parts, sum_part, [](Sums& sum, const Sums& more) {
      add(sum.gradient, more.gradient);
      add(sum.hessian, more.hessian, true);
      merge(sum.moved, more.moved);
    });
    gradient.assign(sums.gradient[0], sums.gradient[0] + order);
    if (hessian) *hessian = std::move(sums.hessian);
    return sums.moved;
  }

  void solve(const Matrix& hessian, const Vector& diagonal, Vector& right, double) const override {
    Matrix work = augment(hessian, as_column(right.data(), order), diagonal.data());
    cholesky(work);
    back_substitute(work);
    for (Index j = 0; j < order; ++j) right[j] = work[j][padded(order)];
  }

  void leverages(const Matrix& hessian, const Vector& diagonal, Vector& out) const override {
    const Matrix root = inverse_root(hessian, diagonal.data());
    if (nonzeros_) return nonzeros_->row_squares(map_.rows() > 0 ? product(map_, root) : root, out);
    const int parts = threads_for_pass(order);
    team(parts, [&](int part) {
      Matrix whitened(block_size(), order);
      for_each_block(part, parts, [&](Index first, Index count, Strided<const double> rows) {
        for (Index j = 0; j < order; j += kPanelColumns) {
          const Index end = std::min(order, j + kPanelColumns);
          multiply({count,
                    end - j,
                    end,
                    rows,
                    {root[0] + j, root.stride()},
                    {whitened[0] + j, whitened.stride()}});
        }
        glm_kernels().row_products(rows_of(whitened), count, order, nullptr, &out[first]);
      });
    });
  }

  PerLane<> log_determinant(const Matrix& hessian, const Vector& diagonal) const override {
    Matrix work = augment(hessian, Matrix(order, 0), diagonal.data());
    cholesky(work);
    double sum = 0;
    for (Index j = 0; j < order; ++j) sum += 2 * std::log(work[j][j]);
    return {sum};
  }

  LinearPredictor linear_predictor(const Vector& point) const override {
    const Index p = basis.predictors, from_dual = dual_root_.rows();
    Matrix slopes = to_slopes(as_column(point.data() + from_dual, order - from_dual));
    if (from_dual > 0) {  // Zb = Lc, so b = Z'L⁻ᵀc
      Matrix work = augment(dual_root_, as_column(point.data(), from_dual));
      back_substitute(work);
      add(slopes, on_centred_rows(basis, to_primal(dual_, right_part(work, 1))));
    }
    LinearPredictor linear{Vector(p), Vector(basis.centre.begin(), basis.centre.begin() + p), slopes[p][0]};
    for (Index j = 0; j < p; ++j) linear.coef[j] = slopes[j][0] + 0.0;
    return linear;
  }

  Vector inverse_diagonal(const Matrix& hessian, const Vector& diagonal) const override {
    return row_squares(inverse_root(hessian, diagonal.data()));
  }

  Vector variances(const Matrix& hessian) const override {
    const Index p = basis.predictors;
    Matrix roots = to_slopes(inverse_root(hessian, nullptr));
    multiply({1, order, p, {basis.centre.data(), 0}, rows_of(roots), into(roots, p), Update::subtract});
    Vector squares = row_squares(roots);
    std::rotate(squares.begin(), squares.end() - 1, squares.end());
    return squares;
  }

 private:
  void use_columns(Basis&& posed, const Scaling& scaling, const Gram& sums) {
    basis = std::move(posed);
    order = basis.predictors + basis.intercept;
    has_full_rank = true;
    penalty = basis.divisors();
    for (Index j = 0; j < basis.predictors; ++j) {
      penalty[j] = penalty_factor(scaling, j) == 0 ? 0 : square(penalty[j]);
      size.push_back(basis.norm[j] / std::sqrt(basis.weight));
    }
    if (n_ * order <= kCachedSize) return store_rows();
    // The sums give the first Hessian if the intercept alone has been projected out.
    if (!basis.intercept || basis.order() < basis.predictors) return;
    gram = Matrix(order, order);
    for (Index i = 0; i < basis.predictors; ++i) {
      for (Index j = i; j < basis.predictors; ++j)
        gram[i][j] = sums.system[i][j] * basis.norm[i] * basis.norm[j];
    }
    gram[order - 1][order - 1] = basis.weight;
  }

  void use_dual(Basis&& posed, const Dual& dual) {
    basis = std::move(posed);
    dual_.transposed = dual.transposed, dual_.spread = dual.spread;
    const Index rank = dual.system.rows();
    dual_root_ = augment(dual.system, Matrix(rank, 0));
    cholesky(dual_root_);
    for (Index i = 0; i < rank; ++i) std::fill_n(dual_root_[i], i, 0.0);
    penalty.assign(rank, 1.0);
    const Matrix lower = transpose(dual_root_, rank), weighted = std::move(rows_of_dual(dual, lower).rows.u);
    size.assign(rank, 0.0);
    linalg_kernels().add_squares(lower[0], rank, 0, rank, lower.stride(), size.data());
    for (double& each : size) each = std::sqrt(each / basis.weight);
    const Index q = add_unpenalized(Matrix(basis.order(), 0));

    Matrix fixed(n_, map_.columns()), scratch;
    if (q > 0) read_block(0, n_, scratch, into(fixed));
    stored_ = Matrix(n_, order);
    for (Index i = 0; i < n_; ++i) {
      const double root = std::sqrt(weight_of(data_, data_.rows[i]));
      std::transform(weighted[i], weighted[i] + rank, stored_[i], [=](double entry) { return entry / root; });
      std::copy_n(fixed[i], q, stored_[i] + rank);
      if (basis.intercept) stored_[i][order - 1] = 1;
    }
  }

  void use_components(Problem&& problem) {
    Spectrum spectrum = decompose(problem.basis, problem.reduction, Detail::vectors).spectrum;
    basis = std::move(problem.basis);
    has_full_rank = spectrum.rank() == basis.order();
    for (Index i = 0; i < spectrum.vectors.rows(); ++i) {
      for (Index c = 0; c < spectrum.rank(); ++c) spectrum.vectors[i][c] /= std::sqrt(spectrum.lam[c]);
    }
    for (const double lam : spectrum.lam)
      penalty.push_back(1 / lam), size.push_back(1 / std::sqrt(basis.weight));
    add_unpenalized(spectrum.vectors);
    if (n_ * order <= kMostStoredSize && !nonzeros_) store_rows();
  }

  // Sets the map, for these columns on Z and then orthonormal ones for the unpenalised predictors, whose
  // number it returns.
  Index add_unpenalized(const Matrix& on_z) {
    const Index q = std::ssize(basis.mixing.unpenalized), first = on_z.columns();
    Matrix columns(basis.order(), first + q + basis.intercept);
    add(columns, on_z);
    map_ = on_centred_rows(basis, columns);
    if (q > 0) add_mixed(basis, basis.mixing.whitening, first, map_);
    if (basis.intercept) map_[basis.predictors][first + q] = 1;
    penalty.insert(penalty.end(), q, 0.0);
    size.insert(size.end(), q, 1 / std::sqrt(basis.weight));
    order = std::ssize(penalty) + basis.intercept;
    return q;
  }

  // With A = C · map, the gradient is map' C'score, and the Hessian map' (C'WC) map.
  MoveSums linearize_nonzeros(GlmResponses& responses, const Vector& point, Vector& gradient,
                              Matrix* hessian) const {
    const bool maps = map_.rows() > 0;
    Matrix coef = as_column(point.data(), order), sums;
    const MoveSums moved = nonzeros_->linearize(responses, maps ? product(map_, coef) : coef, sums, hessian);
    if (maps) sums = transposed_product(map_, sums);
    for (Index j = 0; j < order; ++j) gradient[j] = sums[j][0];
    if (!maps || !hessian) return moved;
    fill_lower_triangle(*hessian);
    const Matrix half = product(*hessian, map_);
    *hessian = Matrix(order, order);
    multiply(
        {order, order, map_.rows(), columns_of(map_), rows_of(half), into(*hessian), Update::assign, true});
    return moved;
  }

  // From coordinates, in columns, to the slopes and then η at the centre.
  Matrix to_slopes(Matrix coordinates) const {
    if (map_.rows() > 0) return product(map_, coordinates);
    if (basis.intercept) return coordinates;
    Matrix with_intercept(order + 1, coordinates.columns());
    add(with_intercept, coordinates);
    return with_intercept;
  }

  // Writes rows of A. The padding of `out` must be 0 already, as must that of `scratch`, which may be empty.
  void read_block(Index first, Index count, Matrix& scratch, Strided<double> out) const {
    const Index p = basis.predictors;
    const bool maps = map_.rows() > 0;
    if (maps && scratch.rows() < count) scratch = Matrix(count, p + 1);
    const Strided<double> centred = maps ? into(scratch) : out;
    linalg_kernels().load(data_.x, selection(data_, first, count), basis.centre.data(), centred.data,
                          centred.row_step);
    for (Index i = 0; i < count && (maps || basis.intercept); ++i) *centred.at(i, p) = 1;
    if (maps) multiply({count, map_.columns(), p + 1, rows_of(scratch), rows_of(map_), out});
  }

  void store_rows() {
    stored_ = Matrix(n_, order);
    const int parts = threads_for_pass(map_.rows());
    team(parts, [&](int part) {
      Matrix scratch;
      for_blocks(n_, block_size(), part, parts,
                 [&](Index first, Index count) { read_block(first, count, scratch, into(stored_, first)); });
    });
  }

  Index block_size() const {
    return std::min(padded(n_), order > kMostPrivateOrder ? 4 * kPackedDepth : padded(block_rows(order)));
  }

  // For a pass that spends about `work` operations on each entry of A, besides reading it.
  int threads_for_pass(Index work) const {
    const int threads = threads_for(static_cast<double>(n_) * static_cast<double>((order + 8) * (work + 32)));
    return static_cast<int>(std::min<Index>(threads, ceil_divide(n_, block_size())));
  }

  // Calls use(first, count, rows) for a thread's share of A. Each block starts on a vector of the responses.
  void for_each_block(int part, int parts, auto use) const {
    Matrix block(stored_.empty() ? block_size() : 0, order), scratch;
    for_blocks(padded(n_) / kPadding, block_size() / kPadding, part, parts, [&](Index start, Index vectors) {
      const Index first = start * kPadding, count = std::min(vectors * kPadding, n_ - first);
      if (stored_.empty()) read_block(first, count, scratch, into(block));
      use(first, count, stored_.empty() ? rows_of(block) : rows_of(stored_, first));
    });
  }

  Data data_;
  Index n_;
  Matrix map_;        // [X − centre, 1] · map = A, less the columns of a dual; no rows for plain columns
  Matrix stored_;     // A, or empty
  Matrix dual_root_;  // L'
  Dual dual_;         // only its Z'
  std::optional<Nonzeros> nonzeros_;
};

}  // namespace

std::unique_ptr<SingleDesign> direct_design(const Data& data, const Scaling& scaling) {
  return std::make_unique<DirectDesign>(data, scaling);
}

}  // namespace ridgekit
