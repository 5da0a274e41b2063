// The last rung: orthogonal transformations of the rows, which do not square the condition number. It serves
// rows that are ill conditioned or are gone, and it alone decides a rank that is in doubt.
#include "linalg/cholesky.hpp"
#include "linalg/qr.hpp"
#include "linalg/svd.hpp"
#include "model/spectrum.hpp"
#include "reduce/forms.hpp"
#include "reduce/projector.hpp"
#include "rows/row_factor.hpp"

namespace ridgekit {
namespace {

// Whether R is so far from singular that no component can be rounding. For a probe z, ‖R⁻¹z‖² estimates Σ
// 1/λ. If it is, the same substitution gives the OLS solution, by which exact fits are recognised.
bool has_full_rank(const Basis& basis, const Matrix& rows, Vector& rss) {
  const Index order = basis.order(), m = basis.targets;
  Matrix work = augment_with_probes(rows, right_part(rows, m));
  back_substitute(work);
  double sums[kProbes] = {};
  linalg_kernels().add_squares(work[0], order, padded(order) + m, kProbes, work.stride(), sums);
  const double most = 1 / square(kClearOfRounding * longest_zero(basis));
  if (!std::ranges::all_of(sums, [=](double sum) { return sum < most; })) return false;
  zero_exact_fits(basis, right_part(work, m), rss);
  return true;
}

// From rows that are a triangle already, or are more than one would have. At full rank a triangle is the
// standard of accuracy. Otherwise a component of length σ that should be null adds σ / k to the coefficients.
Reduction triangle_of(const Basis& basis, Matrix rows, Vector rss) {
  shorten_to_triangle(rows, basis.order(), rss);
  const bool full_rank = has_full_rank(basis, rows, rss);
  return {Factor{std::move(rows), std::move(rss), true, full_rank}, longest_zero(basis),
          full_rank ? kInfinity : 0};
}

}  // namespace

RowFactor factor_rows(const Data& data, const Basis& basis) {
  RowFactor factor(basis.predictors, basis.targets);
  factor.shift = basis.intercept ? basis.centre : typical_row(data);
  absorb(factor, data, origin_of(basis).level_means);
  return factor;
}

Basis basis_of(const RowFactor& factor, const Scaling& scaling, double sample_size) {
  const double weight = factor.rows > 0 ? factor.weight() : 0;
  Basis basis = begin_basis(scaling, factor.predictors, factor.targets, factor.rows, weight);
  basis.sample_size = sample_size;
  if (!(basis.free_rows() > 0))
    fail(Status::too_few_rows, "too few rows: the effective number is ", sample_size);
  const Vector squares = centred_squares(factor);
  for (Index j = 0; j < std::ssize(squares); ++j) {
    const CentredColumn column = centred_column(factor.shift[j], mean_offset(factor, j), squares[j]);
    if (!std::isfinite(column.squares + column.centre))
      fail(Status::not_finite, "the rows hold NaN or infinite values");
    set_column(basis, j,
               scaling.intercept ? column
                                 : CentredColumn{0.0, 0.0, column.squares + weight * square(column.centre)});
  }
  return basis;
}

// The first row of R holds the means. Leaving it out is centring; without an intercept it stays, unshifted.
Reduction factor_of(const RowFactor& factor, const Scaling& scaling, Basis& basis) {
  const Index p = basis.predictors, m = basis.targets, skipped = basis.intercept ? 1 : 0,
              count = p + 1 - skipped;
  // In row i, for column j of [X, y]. X's are at unit length.
  const auto entry = [&](Index i, Index j) {
    const double* from = factor.triangle[i + skipped];
    const double value = from[j + 1] + (i + skipped == 0 ? from[0] * factor.shift[j] : 0);
    return basis.norm[j] == 0 ? 0 : j < p ? value / basis.norm[j] : value;
  };
  const auto triangle = [&](Index height, const auto& entry_of) {
    const Index order = basis.order(), start = padded(order);
    Matrix rows(height, start + m);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < order; ++j) rows[i][j] = entry_of(i, basis.active[j]);
      for (Index t = 0; t < m; ++t) rows[i][start + t] = entry_of(i, p + t);
    }
    return triangle_of(basis, std::move(rows), factor.rss);
  };
  basis.mixing = {};
  Buffer<Index> mixed = mixed_columns(scaling, p);
  if (mixed.empty()) {
    finish_basis(basis, scaling);
    return triangle(count, entry);
  }

  Matrix columns(p + m, count), of_mixed(std::ssize(mixed), count);
  for (Index j = 0; j < p + m; ++j) {
    for (Index i = 0; i < count; ++i) columns[j][i] = entry(i, j);
  }
  for (Index i = 0; i < of_mixed.rows(); ++i) std::copy_n(columns[mixed[i]], count, of_mixed[i]);
  Projector projector(basis, scaling, mixed, of_mixed, count);
  for (const Index j : mixed) projector.replace(j, false, columns[j]);
  projector.project(columns, 0, p + m, 0);
  projector.finish(basis, scaling, false);
  // They are no longer a triangle. With a row to spare, they will be made one.
  return triangle(count + 1, [&](Index i, Index j) { return columns[j][i]; });
}

// Wide rows are a factor as they stand. They can be solved only through their SVD.
Reduction factor_of(const Reduction& reduction, const Basis& basis) {
  const Dual& dual = std::get<Dual>(reduction.form);
  const Index order = basis.order(), m = basis.targets, count = dual.right.rows(), start = padded(order);
  if (dual.spread) check_dense_size(count, order, "the rows are so nearly dependent that this needs");
  Matrix rows(count, start + m);
  dual.spread ? transpose_into(product(*dual.spread, *dual.transposed), rows)
              : transpose_into(*dual.transposed, rows);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < order; ++j)
      rows[i][j] /= basis.length[j] / (dual.scales.empty() ? 1 : dual.scales[j]);
    std::copy_n(dual.right[i], m, rows[i] + start);
  }
  Vector rss = dual.span.empty() ? Vector(m, 0.0) : dual.rss;
  // They may be tall after all, once the constant columns have gone.
  if (count > order) return triangle_of(basis, std::move(rows), std::move(rss));
  const bool full_rank = spectrum_error(reduction) <= 1 / kClearOfRounding;
  return {Factor{std::move(rows), std::move(rss), false, full_rank}, kInfinity, 0};
}

// The rank is judged at unit length, so that it does not depend on the scale: a component is dropped if it is
// no longer than the rounding of the columns that it combines.
Spectrum decompose_factor(const Basis& basis, const Factor& factor) {
  if (factor.full_rank) return spectrum_of_rows(basis, factor.rows, {}, factor.rss);
  const Index order = basis.order(), m = basis.targets, start = padded(order);
  Matrix rows = factor.rows;
  Vector lengths = orthogonalize_rows(rows, order), rss = factor.rss;
  Index rank = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (!is_rounding(basis, rows[i], lengths[i], lengths[i]) && rank < basis.rows - basis.unpenalized()) {
      if (rank < i) std::copy_n(rows[i], rows.columns(), rows[rank]);
      lengths[rank++] = lengths[i];
    } else {
      for (Index t = 0; t < m; ++t) rss[t] += square(rows[i][start + t]);
    }
  }
  rows.keep_rows(rank);
  lengths.resize(rank);
  if (rank == 0) return {{}, Matrix(order, 0), Matrix(0, m), std::move(rss)};

  Matrix weights(rank, m), ols(order, m);  // the shortest OLS solution is VΣ⁻¹U'g
  for (Index i = 0; i < rank; ++i) {
    for (Index t = 0; t < m; ++t) weights[i][t] = rows[i][start + t] / square(lengths[i]);
  }
  multiply({order, m, rank, columns_of(rows), rows_of(weights), into(ols)});
  zero_exact_fits(basis, ols, rss);
  return spectrum_of_rows(basis, std::move(rows), std::move(lengths), std::move(rss));
}

// Ridge regression is least squares with the further rows √k · I. Those are the pivots here, and R is added
// to them, so that a huge k costs the small coefficients no accuracy.
Matrix solve_triangle(const Basis& basis, const Factor& factor, double k) {
  const Index order = basis.order();
  Matrix work = k > 0 ? Matrix(order, factor.rows.columns()) : factor.rows;
  if (k > 0) {
    const Vector penalties = unit_penalties(basis, k);
    for (Index i = 0; i < order; ++i) work[i][i] = std::sqrt(penalties[i]);
    qr_update_all(work, factor.rows, true, nullptr, 0);
  }
  back_substitute(work);
  Matrix coef = right_part(work, basis.targets);
  scale_rows(coef, [&](Index i) { return 1 / basis.length[i]; });
  return coef;
}

}  // namespace ridgekit
