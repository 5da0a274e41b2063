// The normal equations: one pass over the rows, and Cholesky's method. They square the condition number, so
// the factorisation also estimates the least eigenvalue, from which the ladder judges them.
#include "linalg/cholesky.hpp"
#include "linalg/eigen.hpp"
#include "model/spectrum.hpp"
#include "model/terms.hpp"
#include "reduce/forms.hpp"
#include "reduce/kernels.hpp"
#include "reduce/residuals.hpp"
#include "rows/checks.hpp"
#include "rows/cross_products.hpp"
#include "rows/levels.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// Below this many operations QR costs less than a thread's start, and gives a nearly exact fit every digit.
constexpr double kCheapQr = 1e6;

// Sets the means and norms. Returns the largest factor by which centring shrank a sum of squares.
double set_columns(const Data& data, const CrossProducts& products, const Vector& shift, Basis& basis) {
  const double share = basis.intercept ? 1 / basis.weight : 0;
  double cancelled = 1;
  for (Index j = 0; j < std::ssize(shift); ++j) {
    const double raw = products.squares[j];
    check_range(data, j, raw, shift[j]);
    const CentredColumn column = centre_sums(shift[j], products.total(j), raw, share);
    set_column(basis, j, column);
    if (varies<double>({shift[j], 0, raw}, basis.weight))
      cancelled = std::max(cancelled, column.squares > 0 ? raw / column.squares : kInfinity);
  }
  return cancelled;
}

// Closes up the rows and columns of the active predictors. The columns for y stay where they are.
void drop_constant_columns(const Basis& basis, Matrix& sums) {
  for (Index i = 0; i < basis.order(); ++i) {
    const double* const from = sums[basis.active[i]];
    for (Index j = i; j < basis.order(); ++j) sums[i][j] = from[basis.active[j]];
    for (Index j = basis.predictors; j < sums.columns(); ++j) sums[i][j] = from[j];
  }
}

void standardize(CrossProducts products, const Basis& basis, Gram& gram) {
  const Index order = basis.order(), p = basis.predictors, m = basis.targets, start = padded(order);
  Matrix& sums = products.sums;
  if (order < p) drop_constant_columns(basis, sums);
  Matrix columns(2, start + m);
  double *const total = columns[0], *const inverse = columns[1];
  for (Index i = 0; i < order; ++i) total[i] = sums[i][p], inverse[i] = 1 / basis.norm[basis.active[i]];
  for (Index t = 0; t < m; ++t) {
    total[start + t] = products.total(p + t);
    inverse[start + t] = basis.norm[p + t] > 0;  // y keeps its units
  }
  gram.system = Matrix::uninitialized(order, order);
  gram.right = Matrix::uninitialized(order, m);
  const System<const double> from{order, m, rows_of(sums), {sums[0] + p + 1, sums.stride()}};
  const System<double> to{order, m, into(gram.system), into(gram.right)};
  const double share = basis.intercept ? 1 / basis.weight : 0;
  parallel_blocks(order, 128, threads_for(32.0 * static_cast<double>(order * (order + m))),
                  [&](Index first, Index count) {
                    reduce_kernels().standardize(from, {total, inverse, &share}, first, count, to);
                  });
}

// The least RSS, from the residuals r of a solution that is near the best: r'r − r'Z₁(Z₁'Z₁)⁻¹Z₁'r. Unlike
// y'y − y'Z₁b, it does not cancel when the fit is nearly exact.
Vector measured_rss(const Data& data, const Basis& basis, const Gram& gram, Probed& fitted) {
  auto [gradient, squares] = residual_sums(data, basis, fitted.solution);
  const Matrix step = fitted.factored.empty() ? cholesky_solve(gram.system, gradient)
                                              : solve_again(fitted.factored, gradient);
  for (Index t = 0; t < step.columns(); ++t) {
    for (Index i = 0; i < step.rows(); ++i) squares[t] -= gradient[i][t] * step[i][t];
    squares[t] = std::max(squares[t], 0.0);
  }
  return std::move(squares);
}

// Sets the RSS of OLS. Returns false if QR should find it instead.
bool set_rss(const Data& data, const Basis& basis, double cancelled, Probed& ols, Gram& gram) {
  bool cancels = false;
  gram.rss = std::move(ols.explained);
  for (Index t = 0; t < basis.targets; ++t) {
    gram.rss[t] = total_of(basis, gram, t) - gram.rss[t];
    for (Index i = 0; i < basis.mixing.fixed.rows(); ++i) ols.squares[t] += square(basis.mixing.fixed[i][t]);
    cancels |= !(rss_rounding(basis.total_squares(t), ols.squares[t], cancelled) <=
                 allowed_error(basis) * gram.rss[t]);
  }
  if (!cancels) return true;
  const double operations = basis.sample_size * square(static_cast<double>(basis.predictors + basis.targets));
  if (basis.order() < kLargeOrder && operations < kCheapQr) return false;
  gram.rss = measured_rss(data, basis, gram, ols);
  zero_exact_fits(basis, ols.solution, gram.rss);
  return true;
}

// Unequal columns would swamp the small eigenvalues of Z'Z, but not those of Z₁'Z₁ = VΛV'. So that is
// decomposed, and gives the rows [Λ^½V' | Λ^−½V'Z₁'y], which are scaled and rotated afterwards.
Spectrum decompose_at_unit_length(const Basis& basis, const Gram& gram) {
  Eigensystem unit = eigensystem(gram.system, nullptr, gram.right, true);
  const Index order = basis.order(), rank = order - gram.nullity, start = padded(order);
  unit.keep(rank);
  Matrix rows(rank, start + basis.targets);
  for (Index i = 0; i < rank; ++i) {
    const double length = unit.values[i] = std::sqrt(unit.values[i]);
    for (Index j = 0; j < order; ++j) rows[i][j] = unit.vectors[i][j] * length;
    for (Index t = 0; t < basis.targets; ++t) rows[i][start + t] = unit.projections[i][t] / length;
  }
  return spectrum_of_rows(basis, std::move(rows), std::move(unit.values), gram.rss);
}

// The selected rows as doubles that lie together: the caller's own if they are such, or else a copy in
// `spare`.
const double* packed_rows(const Table& table, const Selection& rows, Vector& spare) {
  constexpr Index kSize = sizeof(double);
  const bool packed = table.type == Type::f64 && !table.separate && !rows.list && rows.step == 1 &&
                      table.row_stride == table.columns * kSize &&
                      (table.column_stride == kSize || table.columns == 1);
  if (packed && reinterpret_cast<std::uintptr_t>(table.data) % alignof(double) == 0)
    return static_cast<const double*>(table.data) + rows.first * table.columns;
  spare = Vector(rows.count * table.columns);
  linalg_kernels().load(table, rows, nullptr, spare.data(), table.columns);
  return spare.data();
}

// What sum_about_means() does, in one kernel, for one block of narrow rows. Returns infinity for any other
// data.
double sum_in_registers(const Data& data, const Scaling& scaling, Basis& basis, Gram& gram) {
  constexpr Index kMostRows = 256;  // as cross_product_rounding() assumes
  const Index n = data.size(), p = data.x.columns;
  if (p > kMostFixedOrder || n < kPadding || n > kMostRows || data.y.columns != 1 || data.weighted() ||
      data.x.sparse)
    return kInfinity;
  const Selection rows = selection(data, 0, n);
  Vector x, y;
  begin_basis(basis, scaling, p, 1, n, static_cast<double>(n));
  gram.system = Matrix::uninitialized(p, p);
  gram.right = Matrix::uninitialized(p, 1);
  const double cancelled = reduce_kernels().small_gram(
      {packed_rows(data.x, rows, x), packed_rows(data.y, rows, y), n, p, scaling.intercept},
      {basis.centre.data(), basis.remainder.data(), basis.norm.data(), gram.system[0], gram.right[0]});
  finish_basis(basis, scaling);
  return basis.order() == p ? cancelled : kInfinity;
}

// Sets the basis's columns and the Gram. Returns the largest factor by which centring shrank a sum of
// squares.
double sum_about_means(const Data& data, const Scaling& scaling, ShiftedSums* known, Basis& basis,
                       Gram& gram) {
  const double in_registers = known ? kInfinity : sum_in_registers(data, scaling, basis, gram);
  if (in_registers <= kMostCancelled) return in_registers;
  const Index p = data.x.columns, m = data.y.columns;
  Vector shift = known ? std::move(known->shift) : scaling.intercept ? typical_row(data) : Vector(p + m, 0.0);
  CrossProducts products = known ? std::move(known->products) : cross_products(data, shift.data());
  begin_basis(basis, scaling, p, m, products.count.positive, products.weight());
  double cancelled = set_columns(data, products, shift, basis);
  if (cancelled > kMostCancelled) {
    // A shift from other rows may have left a column of zeros with a mean of rounding noise.
    if (known) return sum_about_means(data, scaling, nullptr, basis, gram);
    shift = basis.centre;
    products = cross_products(data, shift.data());
    cancelled = set_columns(data, products, shift, basis);
  }
  finish_basis(basis, scaling);
  standardize(std::move(products), basis, gram);
  return cancelled;
}

// The same for an absorbed effect. Nothing cancels, since the levels' means are found first.
double sum_within_levels(const Data& data, const Scaling& scaling, Basis& basis, Gram& gram) {
  const Index p = data.x.columns, m = data.y.columns;
  LevelMeans levels = level_means(data);
  CrossProducts products = cross_products(data, Origin(levels.means));
  const Vector within = products.squares;
  for (Index j = 0; j < p + m; ++j) {
    if (!(within[j] <= kLargestSum)) refuse_values(data);
  }
  begin_basis(basis, scaling, p, m, products.count.positive, products.weight());
  set_levels(basis, std::move(levels), within);
  finish_basis(basis, scaling);
  standardize(std::move(products), basis, gram);
  for (Index i = 0; i < basis.order(); ++i)
    gram.system[i][i] = within[basis.active[i]] / square(basis.norm[basis.active[i]]);
  for (Index t = 0; t < m; ++t) gram.totals.push_back(basis.norm[p + t] > 0 ? within[p + t] : 0);
  return 1;
}

}  // namespace

Problem gram_problem(const Data& data, const Scaling& scaling, ShiftedSums* known) {
  const Index m = data.y.columns;
  Problem problem;
  problem.asked = scaling;
  auto& [basis, reduction, asked] = problem;
  Gram& gram = std::get<Gram>(reduction.form);
  double cancelled = data.levels.count > 0 ? sum_within_levels(data, scaling, basis, gram)
                                           : sum_about_means(data, scaling, known, basis, gram);
  const double rounding = cross_product_rounding(basis.sample_size, static_cast<double>(basis.order()));
  if (Buffer<Index> mixed = mixed_columns(scaling, basis.predictors); !mixed.empty()) {
    for (Index t = std::ssize(gram.totals); t < m; ++t) gram.totals.push_back(basis.total_squares(t));
    cancelled *=
        apply_terms(basis, scaling, std::move(mixed), cancelled * rounding, gram).value_or(kInfinity);
  }
  reduction.rounding = basis.order() == 0 && !basis.is_diagonal() ? kInfinity : cancelled * rounding;
  if (reduction.rounding == kInfinity) return problem;

  Probed ols = solve_and_probe(gram.system, gram.right);
  reduction.least = ols.least_eigenvalue;
  gram.looks_singular = !(spectrum_error(reduction) <= 1 / kClearOfRounding);
  const double enough = basis.order() < kLargeOrder ? allowed_error(basis) : kSixDigits;
  if (spectrum_error(reduction) <= enough && set_rss(data, basis, cancelled, ols, gram)) {
    gram.ols = std::move(ols.solution);
    return problem;
  }
  reduction.least = 0;
  gram.rss_at = kInfinity;
  gram.rss.resize(m);
  for (Index t = 0; t < m; ++t) gram.rss[t] = total_of(basis, gram, t);
  return problem;
}

// Cross-products can point to dependent columns, as in a full set of dummies, but cannot tell exact
// dependence from near. The rows can: a few arbitrary combinations of the suspects are fitted to the other
// columns, like further targets. If those fits are exact, so is every one (Freivalds's test). If not, nothing
// changes.
void drop_dependent_columns(Problem& problem, const Data& data) {
  auto& [basis, reduction, asked] = problem;
  Gram& gram = std::get<Gram>(reduction.form);
  const Index order = basis.order(), m = basis.targets;
  const Buffer<Index> suspects = dependent_columns(gram.system, kClearOfRounding * reduction.rounding);
  if (suspects.empty()) return;

  Matrix right(order, m + kProbes);
  for (Index i = 0; i < order; ++i) std::copy_n(gram.right[i], m, right[i]);
  Vector penalties(order, 0.0);
  for (const Index j : suspects) {
    penalties[j] = 1 / square(square(kEpsilon));  // leaves the column out
    for (Index c = 0; c < kProbes; ++c) {
      const double weight = probe(j, c);
      for (Index i = 0; i < order; ++i)
        right[i][m + c] += weight * gram.system[std::min(i, j)][std::max(i, j)];
    }
  }
  Probed fitted = solve_and_probe(gram.system, right, penalties.data());
  if (!(reduction.rounding <= kSixDigits * fitted.least_eigenvalue)) return;
  for (const Index j : suspects) {
    for (Index c = 0; c < kProbes; ++c) fitted.solution[j][m + c] = -probe(j, c);
  }
  Vector rss = measured_rss(data, basis, gram, fitted);
  const Matrix combinations = transpose(fitted.solution);
  for (Index c = m; c < m + kProbes; ++c) {
    const double size =
        std::sqrt(std::transform_reduce(combinations[c], combinations[c] + order, combinations[c], 0.0));
    if (!is_rounding(basis, combinations[c], size, std::sqrt(rss[c]) / size)) return;
  }

  rss.resize(m);
  zero_exact_fits(basis, fitted.solution, rss);
  gram.rss = std::move(rss);
  gram.rss_at = 0;
  gram.nullity = std::ssize(suspects);
  // By interlacing, no nonzero eigenvalue of the whole is less than the least of the independent columns.
  reduction.least = fitted.least_eigenvalue;
}

Spectrum decompose_gram(const Basis& basis, const Reduction& reduction, Detail detail) {
  const Gram& gram = std::get<Gram>(reduction.form);
  // A null space rules out Cholesky's method at a small k, so the solution may need the eigenvectors.
  const bool rough = detail == Detail::rough;
  const bool vectors = !rough && (detail != Detail::values || basis.targets != 1 || gram.nullity > 0);
  const double error = spectrum_error(reduction), spread = spread_of(basis);
  const double enough = rough                                    ? 1 / kClearOfRounding
                        : vectors || basis.order() < kLargeOrder ? allowed_error(basis)
                                                                 : kSixDigits;
  if (error <= kSixDigits && spread > 1 && error * square(spread) > enough) {
    Spectrum spectrum = decompose_at_unit_length(basis, gram);
    spectrum.error = error;
    return spectrum;
  }

  Eigensystem eigen = eigensystem(gram.system, basis.length.data(), gram.right, vectors);
  const double blur =
      error <= kSixDigits ? 0 : kNullEigenvalue * reduction.rounding * square(longest_of(basis));
  eigen.keep(blur > 0 ? std::ranges::count_if(eigen.values, [=](double lam) { return lam > blur; })
                      : basis.order() - gram.nullity);
  scale_rows(eigen.projections, [&](Index c) { return 1 / eigen.values[c]; });
  Spectrum spectrum{std::move(eigen.values), {},  std::move(eigen.projections), gram.rss,
                    error * square(spread),  blur};
  if (vectors) set_vectors(spectrum, eigen.vectors, basis.order());
  // RSS_k = RSS_OLS + Σ (1 − δ)² λα̂². Taking off that sum makes the formula give back what was measured at k.
  for (Index c = 0; c < spectrum.rank() && gram.rss_at > 0; ++c) {
    const double lost = 1 / (1 + spectrum.lam[c] / gram.rss_at);
    for (Index t = 0; t < basis.targets; ++t)
      spectrum.rss[t] -= spectrum.lam[c] * square(lost * spectrum.alpha[c][t]);
  }
  return spectrum;
}

Matrix solve_gram(Problem& problem, const Vector& ks, const Spectrum* spectrum, const Data* data) {
  const Basis& basis = problem.basis;
  Gram& gram = std::get<Gram>(problem.reduction.form);
  const auto times_lengths = [&](Matrix matrix) {
    scale_rows(matrix, [&](Index i) { return basis.length[i]; });
    return matrix;
  };
  const auto over_lengths = [&](Matrix matrix) {
    scale_rows(matrix, [&](Index i) { return 1 / basis.length[i]; });
    return matrix;
  };
  Matrix factored, coef;
  if (spectrum) {
    coef = shrink(*spectrum, shrinkage_factors(*spectrum, ks));
  } else if (!data) {
    coef = over_lengths(cholesky_solve(gram.system, gram.right, unit_penalties(basis, ks[0]).data()));
  } else {
    factored = augment(gram.system, gram.right, unit_penalties(basis, ks[0]).data());
    cholesky(factored);
    back_substitute(factored);
    coef = over_lengths(right_part(factored, basis.targets));
  }
  if (!data) return coef;

  // One step of iterative refinement: solve (Z'Z + kI) d = Z'(y − Zb) − kb.
  ResidualSums sums = residual_sums(*data, basis, times_lengths(coef));
  const Matrix gradient = times_lengths(std::move(sums.gradient)), defect = less_penalty(gradient, ks, coef);
  const Matrix step = spectrum ? spectral_solve(spectrum->vectors, spectrum->lam, ks, defect)
                               : over_lengths(solve_again(factored, over_lengths(defect)));
  add(coef, step);
  if (gram.rss_at > 0) {
    // ‖r − Zd‖² = r'r − d'(Z'r + k(b + d)), by the equations that d solves.
    for (Index i = 0; i < basis.order(); ++i) {
      for (Index t = 0; t < basis.targets; ++t)
        sums.squares[t] -= step[i][t] * (gradient[i][t] + ks[0] * coef[i][t]);
    }
    gram.rss = std::move(sums.squares);
    gram.rss_at = ks[0];
  }
  return coef;
}

}  // namespace ridgekit
