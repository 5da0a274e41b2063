// Reading wide data into the dual equations. Centring would make ZZ' singular. So a Householder reflection
// moves the intercept's direction onto the last row, which is then left out: ZZ' has order n₀ and, as a rule,
// full rank.
//
// Weighting, centring and the reflections are one linear map P of a column. Dense columns go through it, and
// are held. Sparse ones A stay as they are, beside P itself, and add P(AA')P' to the system.
#include <numeric>

#include "model/sparse_basis.hpp"
#include "reduce/forms.hpp"
#include "reduce/kernels.hpp"
#include "reduce/projector.hpp"

namespace ridgekit {
namespace {

// Up to this order each thread has its own ZZ', and sums a block of columns while that is still in cache.
constexpr Index kMostPrivateOrder = 1024;

// Writes `count` columns, from `first` on, as rows of `out`.
void load_transposed(const Table& table, const Buffer<Index>& rows, Index first, Index count, double* out,
                     Index stride) {
  const Index n = std::ssize(rows);
  if (table.sparse) {
    for (Index j = 0; j < count; ++j) std::fill_n(out + j * stride, n, 0.0);
    for (Index i = 0; i < n; ++i)
      for_entries(some_columns(table, first, count), rows[i],
                  [&](Index j, double value) { out[j * stride + i] = value; });
    return;
  }
  if (!table.separate && n == table.rows && std::ranges::is_sorted(rows, std::less_equal<>{})) {
    const Table turned{table.data, table.columns, n, table.column_stride, table.row_stride, table.type};
    return linalg_kernels().load(turned, {.first = first, .count = count}, nullptr, out, stride);
  }
  for (Index j = 0; j < count; ++j)
    linalg_kernels().load(some_columns(table, first + j), Selection::of(rows), nullptr, out + j * stride, 1);
}

class DualReader {
 public:
  DualReader(const Data& data, const Scaling& scaling, const WeightedRows& present, Basis& basis)
      : data_(data),
        scaling_(scaling),
        present_(present),
        basis_(basis),
        n_(basis.rows),
        roots_(padded(n_), 0.0) {
    std::ranges::transform(present.weights, roots_.begin(), [](double weight) { return std::sqrt(weight); });
    if (basis.intercept) {
      dual_.direction = roots_;
      for (double& entry : dual_.direction) entry /= std::sqrt(basis.weight);
    }
    read_mixed();
    free_rows_ = projector_ ? projector_->free() : n_ - scaling.unpenalized();
  }

  Reduction dense() {
    const Index p = basis_.predictors;
    Matrix z = Matrix::uninitialized(p, n_);
    hold(z, 0, [&](Index first, Index count) {
      read(data_.x, first, count, z, first);
      for (Index j = first; j < first + count; ++j) scale(j, z[j]);
      project(z, first, count, first);
    });
    finish();
    for (Index i = 0; i < basis_.order(); ++i) {
      if (basis_.active[i] != i) std::copy_n(z[basis_.active[i]], n_, z[i]);
    }
    z.keep_rows(basis_.order());
    return reduction(std::move(z));
  }

  // The basis has all its columns set already.
  Reduction sparse() {
    const Selection rows = Selection::of(present_.rows);
    const Buffer<Index> counts = entries_per_column(*data_.x.sparse, rows),
                        mixed = mixed_columns(scaling_, basis_.predictors);
    Buffer<Index> held, kept;  // the predictors that go through P, and those that stay sparse
    for (Index j = 0; j < basis_.predictors; ++j) {
      const bool is_mixed = std::ranges::binary_search(mixed, j);
      if (!is_mixed && !is_used(basis_, scaling_, j)) continue;
      const bool is_held = is_mixed ||
                           kDenseAdvantage * static_cast<double>(counts[j]) > static_cast<double>(n_) ||
                           squared_offset_ratio(basis_, j) > kMostImplicitlyCancelled;
      (is_held ? held : kept).push_back(j);
    }
    Matrix z(n_ + std::ssize(held), n_);  // P', and then the held columns
    hold(z, n_, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const Index j = held[i - n_];
        read(data_.x, j, 1, z, i), scale(j, z[i]), project(z, i, 1, j);
      }
    });
    const CompressedMatrix a = transpose(*data_.x.sparse, rows, kept, counts);
    for (Index i = 0; i < n_; ++i) z[i][i] = 1;
    const Matrix tails = map_rows(z, n_);
    add_sparse_products(a, kept);
    if (projector_) projector_->note(product(a, tails), kept, [&](Index j) { return scale_of(j); });
    finish();

    CompressedMatrix spread{z.rows()};
    for (Index next = 0; const Index j : basis_.active) {
      if (next < std::ssize(kept) && kept[next] == j) {
        for (Index entry = a.starts[next]; entry < a.starts[next + 1]; ++entry)
          spread.append(a.columns[entry], scale_of(j) * a.value(entry));
        ++next;
      } else {
        spread.append(n_ + (std::ranges::lower_bound(held, j) - held.begin()), 1);
      }
      spread.end_row();
    }
    dual_.spread = std::make_shared<const CompressedMatrix>(std::move(spread));
    return reduction(std::move(z));
  }

 private:
  CentredColumn<double> centre(double* values) const {
    return reduce_kernels().centre_and_reflect(values, n_, roots_.data(),
                                               basis_.intercept ? dual_.direction.data() : nullptr);
  }

  // Reads columns `first` on of X or y into rows `row` on of `out`, centred, weighted and reflected, and sets
  // them in the basis.
  void read(const Table& table, Index first, Index count, Matrix& out, Index row) const {
    load_transposed(table, present_.rows, first, count, out[row], out.stride());
    for (Index i = 0, j = first + (&table == &data_.y ? basis_.predictors : 0); i < count; ++i, ++j) {
      double* const values = out[row + i];
      std::fill(values + n_, values + out.stride(), 0.0);
      const CentredColumn column = centre(values);
      check_range(data_, j, column.squares, column.centre);
      set_column(basis_, j, column);
      if (basis_.norm[j] == 0) std::fill_n(values, n_, 0.0);
    }
  }

  // The mixed columns come ahead of the rest, since every other column needs the unpenalised ones.
  void read_mixed() {
    Buffer<Index> mixed = mixed_columns(scaling_, basis_.predictors);
    if (mixed.empty()) return;
    Matrix vectors(std::ssize(mixed), n_ - scaling_.unpenalized()), column(1, n_);
    for (Index i = 0; i < vectors.rows(); ++i) {
      const Index j = mixed[i];
      read(data_.x, j, 1, column, 0);
      for (Index r = 0; r < vectors.columns() && basis_.norm[j] > 0; ++r)
        vectors[i][r] = column[0][r] / basis_.norm[j];
    }
    projector_.emplace(basis_, scaling_, std::move(mixed), vectors, vectors.columns());
  }

  double scale_of(Index j) const {
    return is_used(basis_, scaling_, j) ? length_of(basis_, scaling_, j, basis_.norm[j]) / basis_.norm[j] : 0;
  }

  // Turns a predictor that has been read into the column of Z in its slot.
  void scale(Index j, double* values) const {
    if (projector_ && projector_->replace(j, true, values)) return;
    const double factor = scale_of(j);
    for (double& value : std::span(values, n_)) value *= factor;
  }

  // `count` rows from `first` on, which stand for columns j on of [X, y].
  void project(Matrix& rows, Index first, Index count, Index j) {
    if (projector_) projector_->project(rows, first, count, j - first);
  }

  // Applies P to the first `count` rows, and returns what it took out for the unpenalised columns.
  Matrix map_rows(Matrix& rows, Index count) const {
    for (Index i = 0; i < count; ++i) centre(rows[i]);
    return projector_ ? projector_->take_tails(rows, 0, count) : Matrix();
  }

  // Has fill(first, count) write the rows of z from `start` on, and sets the system to their products.
  void hold(Matrix& z, Index start, auto fill) {
    const Index total = z.rows() - start, size = block_rows(n_);
    const bool private_sums = n_ <= kMostPrivateOrder;
    const auto add_products = [&](Index first, Index count, Matrix& sums) {
      multiply({free_rows_, free_rows_, count, columns_of(z, first), rows_of(z, first), into(sums),
                Update::add, true});
    };
    const auto read_part = [&](int part, int parts) {
      Matrix sums = private_sums || part == 0 ? Matrix(free_rows_, free_rows_) : Matrix();
      for_blocks(total, size, part, parts, [&](Index first, Index count) {
        fill(start + first, count);
        if (private_sums) add_products(start + first, count, sums);
      });
      return sums;
    };
    const int threads = threads_for(static_cast<double>(total) * static_cast<double>(n_ * (n_ + 64)));
    dual_.system = reduce_parts(static_cast<int>(std::min<Index>(threads, ceil_divide(total, size))),
                                read_part, [](Matrix& sum, const Matrix& more) { add(sum, more, true); });
    if (!private_sums && total > 0) add_products(start, total, dual_.system);
  }

  // Row c of `a` is the predictor kept[c]. Their products are rounded before P has shortened them, and are
  // summed in one run.
  void add_sparse_products(const CompressedMatrix& a, std::span<const Index> kept) {
    Vector factors(a.rows());
    std::ranges::transform(kept, factors.begin(), [&](Index j) { return square(scale_of(j)); });
    Matrix sums = cross_products(a, factors);
    fill_lower_triangle(sums);
    const double rows = static_cast<double>(n_), terms = static_cast<double>(a.starts.back()) / rows;
    for (Index i = 0; i < n_; ++i) dual_.sparse_rounding += present_.weights[i] * sums[i][i];
    dual_.sparse_rounding *= kEpsilon * std::max(1.0, terms / rows);
    map_rows(sums, n_);
    sums = transpose(sums);
    map_rows(sums, free_rows_);
    for (Index i = 0; i < free_rows_; ++i) {
      for (Index j = i; j < free_rows_; ++j) dual_.system[i][j] += sums[i][j];
    }
  }

  // Reads y, and finishes the basis.
  void finish() {
    Matrix y = Matrix::uninitialized(basis_.targets, n_);
    read(data_.y, 0, y.rows(), y, 0);
    project(y, 0, y.rows(), basis_.predictors);
    dual_.right = transpose(y, free_rows_);
    if (!projector_) return finish_basis(basis_, scaling_);
    projector_->finish(basis_, scaling_, true);
    dual_.reflections = std::move(projector_->reflections);
  }

  Reduction reduction(Matrix transposed) {
    dual_.transposed = std::allocate_shared<Matrix>(detail::Allocator<Matrix>(), std::move(transposed));
    Reduction result{std::move(dual_)};
    judge_dual(result, basis_.predictors);
    if (basis_.order() == 0 && !basis_.is_diagonal()) result.rounding = kInfinity;
    return result;
  }

  const Data& data_;
  const Scaling& scaling_;
  const WeightedRows& present_;
  Basis& basis_;
  Index n_, free_rows_;
  Vector roots_;
  std::optional<Projector> projector_;
  Dual dual_;
};

}  // namespace

Problem dual_problem(const Data& data, const Scaling& scaling) {
  const WeightedRows present = present_rows(data);
  const bool sparse = is_mostly_zeros(data.x) && data.x.columns == data.x.sparse->width;
  Basis basis = sparse ? sparse_basis(data, scaling)
                       : begin_basis(scaling, data.x.columns, data.y.columns, std::ssize(present.rows),
                                     std::reduce(present.weights.begin(), present.weights.end()));
  DualReader reader(data, scaling, present, basis);
  Reduction reduction = sparse ? reader.sparse() : reader.dense();
  return {std::move(basis), std::move(reduction), scaling};
}

}  // namespace ridgekit
