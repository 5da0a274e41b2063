#include "select/summed_errors.hpp"

#include "linalg/dense.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// Restates coefficients on [X − centre, 1] as those on [X − shift, 1].
Matrix about_shift(Matrix coefficients, const Basis& basis, const Vector& shift) {
  for (Index j = 0; j < basis.predictors; ++j) {
    for (Index c = 0; c < coefficients.columns(); ++c)
      coefficients[basis.predictors][c] += (shift[j] - basis.centre[j]) * coefficients[j][c];
  }
  return coefficients;
}

}  // namespace

std::optional<SummedErrors> SummedErrors::of(const ShiftedSums& test, const Basis& basis,
                                             const Spectrum& spectrum) {
  if (!spectrum.reaches_ols()) return {};
  const auto& [products, shift] = test;
  const Index p = basis.predictors, m = basis.targets;
  Matrix own(p + 1, p + 1);  // A'A, for A = [X − shift, 1]
  for (Index i = 0; i <= p; ++i) {
    for (Index j = i; j <= p; ++j) own[i][j] = own[j][i] = products.sums[i][j];
  }
  Matrix ols = on_centred_rows(basis, product(spectrum.vectors, spectrum.alpha));
  if (!basis.mixing.unpenalized.empty()) add_mixed(basis, basis.mixing.fixed, 0, ols);
  ols = about_shift(std::move(ols), basis, shift);
  for (Index t = 0; t < m; ++t) ols[p][t] += (basis.centre[p + t] - shift[p + t]) + basis.remainder[p + t];

  // e'e = y'y − b'(A'y + A'e).
  SummedErrors errors;
  Matrix gradient = product(own, ols);  // becomes A'e
  for (Index t = 0; t < m; ++t) {
    double squares = products.squares[p + t], size = 0;
    for (Index j = 0; j <= p; ++j) {
      const double with_y = products.sums[j][p + 1 + t];
      gradient[j][t] = with_y - gradient[j][t];
      squares -= ols[j][t] * (with_y + gradient[j][t]);
      size += square(ols[j][t]) * own[j][j];
    }
    const double least = rss_rounding(products.squares[p + t], size, 1.0) / kPromisedError;
    if (!(squares >= least)) return {};
    errors.at_zero_.push_back(squares), errors.least_.push_back(least);
  }
  const Matrix to_v = about_shift(on_centred_rows(basis, spectrum.vectors), basis, shift);
  errors.curvature_ = transposed_product(to_v, product(own, to_v));
  errors.slope_ = transposed_product(to_v, gradient);
  return errors;
}

std::optional<Matrix> SummedErrors::at(const Spectrum& spectrum, std::span<const Index> targets,
                                       const Matrix& lost) const {
  const Index rank = lost.rows(), ks = lost.columns();
  Matrix sums(std::ssize(targets), ks), w(rank, ks), curved(rank, ks);
  for (Index row = 0; row < sums.rows(); ++row) {
    if (row % 64 == 63) checkpoint();
    const Index t = targets[row];
    linalg_kernels().scale_rows(rows_of(lost), rank, ks, spectrum.alpha[0] + t, spectrum.alpha.stride(),
                                into(w));
    multiply({rank, ks, rank, rows_of(curvature_), rows_of(w), into(curved)});
    for (Index c = 0; c < rank; ++c) {
      const double twice = 2 * slope_[c][t];
      for (Index j = 0; j < ks; ++j) sums[row][j] += w[c][j] * (twice + curved[c][j]);
    }
    for (Index j = 0; j < ks; ++j) sums[row][j] += at_zero_[t];
    if (*std::min_element(sums[row], sums[row] + ks) < least_[t]) return {};
  }
  return sums;
}

}  // namespace ridgekit
