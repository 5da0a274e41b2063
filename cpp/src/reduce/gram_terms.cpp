// Recoding, and projecting out the unpenalised columns, on cross-products: a congruence, and a Schur
// complement.
#include <numeric>

#include "linalg/cholesky.hpp"
#include "model/terms.hpp"
#include "reduce/forms.hpp"

namespace ridgekit {
namespace {

// The cross-products of the columns as they are after recoding, looked up by predictor.
class RecodedProducts {
 public:
  RecodedProducts(const Basis& basis, const Scaling& scaling, Buffer<Index> mixed, const Gram& gram)
      : gram_(gram), order_(basis.order()), old_(basis.predictors, -1), new_(basis.predictors, -1) {
    for (Index i = 0; i < order_; ++i) old_[basis.active[i]] = i;
    if (!recodes(scaling)) {  // every column stays as it is
      terms = make_terms(basis, scaling, std::move(mixed), {});
      return;
    }
    Matrix rows(std::ssize(mixed), order_ + basis.targets);
    for (Index r = 0; r < rows.rows(); ++r) {
      const Index i = old_[mixed[r]];
      if (i < 0) continue;
      for (Index j = 0; j < order_; ++j) rows[r][j] = gram.system[std::min(i, j)][std::max(i, j)];
      std::copy_n(gram.right[i], basis.targets, rows[r] + order_);
    }
    const auto with_mixed = [&](const Matrix& products, const Buffer<Index>& columns) {
      Matrix result(products.rows(), std::ssize(columns));
      for (Index r = 0; r < result.rows(); ++r) {
        for (Index c = 0; c < result.columns(); ++c)
          result[r][c] = old_[columns[c]] < 0 ? 0 : products[r][old_[columns[c]]];
      }
      return result;
    };
    terms = make_terms(basis, scaling, mixed, [&] { return with_mixed(rows, mixed); });
    with_old_ = transposed_product(terms.combinations, rows);
    with_new_ = product(with_mixed(with_old_, mixed), terms.combinations);
    for (Index s = 0; s < std::ssize(terms.slots); ++s) new_[terms.slots[s]] = s;
  }

  // Of one predictor's column with those of others, and with the targets.
  void get(Index predictor, std::span<const Index> others, double* out, double* right) const {
    const Index s = new_[predictor], i = old_[predictor];
    for (const Index other : others) {
      const Index t = new_[other], j = old_[other];
      *out++ = s >= 0   ? (t >= 0 ? with_new_[s][t] : with_old_[s][j])
               : t >= 0 ? with_old_[t][i]
                        : gram_.system[std::min(i, j)][std::max(i, j)];
    }
    for (Index t = 0; right && t < gram_.right.columns(); ++t)
      right[t] = s >= 0 ? with_old_[s][order_ + t] : gram_.right[i][t];
  }

  Terms terms;

 private:
  const Gram& gram_;
  Index order_;
  Buffer<Index> old_, new_;  // per predictor: its column in the Gram, and its slot
  Matrix with_old_, with_new_;
};

}  // namespace

// With F the unpenalised columns and B = (F'F)⁻¹F'Z₁, the projected columns have the products Z₁'Z₁ − Z₁'FB.
std::optional<double> apply_terms(Basis& basis, const Scaling& scaling, Buffer<Index> mixed, double rounding,
                                  Gram& gram) {
  const RecodedProducts products(basis, scaling, std::move(mixed), gram);
  const Terms& terms = products.terms;
  const Index q = terms.unpenalized, m = basis.targets;
  const std::span<const Index> unpenalized(terms.slots.data(), q);
  finish_basis(basis, scaling, terms);
  const Index order = basis.order();
  Matrix own(q, q), with_rest(q, order + m + q);
  for (Index f = 0; f < q; ++f) {
    products.get(unpenalized[f], unpenalized, own[f], nullptr);
    products.get(unpenalized[f], basis.active, with_rest[f], with_rest[f] + order);
    with_rest[f][order + m + f] = 1;
  }
  Matrix work = augment(own, with_rest);
  cholesky(work);
  const Matrix halfway = right_part(work, order + m + q);  // R⁻ᵀF'[Z₁ | y], and R⁻ᵀ
  if (q > 0 && !(rounding <= allowed_error(basis) * solve_and_probe(own, Matrix(q, 0)).least_eigenvalue))
    return {};
  back_substitute(work);
  Matrix coefficients = right_part(work, order + m + q);
  for (Index f = 0; f < q; ++f) {
    for (Index g = 0; g < q; ++g) coefficients[f][order + m + g] = halfway[g][order + m + f];
  }

  Matrix system(order, order), right(order, m);
  for (Index i = 0; i < order; ++i)
    products.get(basis.active[i], std::span(basis.active).subspan(i), system[i] + i, right[i]);
  if (q > 0) {
    const Matrix of_z = slice_columns(halfway, 0, order), of_y = slice_columns(halfway, order, m);
    multiply({order, order, q, columns_of(of_z), rows_of(of_z), into(system), Update::subtract, true});
    multiply({order, m, q, columns_of(of_z), rows_of(of_y), into(right), Update::subtract});
    for (Index t = 0; t < m; ++t) {
      for (Index f = 0; f < q; ++f) gram.totals[t] -= square(of_y[f][t]);
      // Z₁'y was rounded in proportion to all of y, and F may have left little of it.
      if (square(rounding) * basis.total_squares(t) > square(allowed_error(basis)) * gram.totals[t])
        return {};
    }
  }
  gram.system = std::move(system);
  gram.right = std::move(right);
  set_mixing(basis, terms, std::move(coefficients));

  // Rounding grows with the squared length of the longest combination of the original columns.
  Vector squares(order, 1.0);
  const Matrix& slopes = basis.mixing.slopes;
  linalg_kernels().add_squares(slopes[0], slopes.rows(), 0, order, slopes.stride(), squares.data());
  return order > 0 ? std::optional(std::ranges::max(squares)) : std::nullopt;
}

}  // namespace ridgekit
