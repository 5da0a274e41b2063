// The ladder. Each rung costs more than the one before, and a problem stops at the first that is accurate
// enough:
//
//   1. cross-products, of the columns (gram.cpp) or of the rows (dual.cpp);
//   2. the same without the columns, or a sparse dual's rows, that are proved to depend on the others;
//   3. the same, with a step of iterative refinement against the rows;
//   4. an orthogonal factorisation of the rows (factor.cpp).
//
// Problems below kLargeOrder go straight from the first to the last.
#include "model/spectrum.hpp"
#include "model/terms.hpp"
#include "reduce/forms.hpp"
#include "rows/checks.hpp"
#include "rows/rows.hpp"

namespace ridgekit {
namespace {

template <class Form>
const Form* as(const Reduction& reduction) {
  return std::get_if<Form>(&reduction.form);
}

Index nullity_of(const Reduction& reduction) {
  return as<Gram>(reduction) ? as<Gram>(reduction)->nullity : 0;
}

// Whether rungs 2 and 3 are open.
bool is_large(const Basis& basis, const Reduction& reduction) {
  return !as<Factor>(reduction) && std::min(basis.order(), basis.rows - basis.unpenalized()) >= kLargeOrder;
}

// The one error bound, on the relative error of the coefficients at k. It is the classical ‖ΔA‖ · ‖A⁻¹‖, for
// the matrix A with its penalty added. At unit length, the longest column has the least penalty.
double error_bound(const Basis& basis, const Reduction& reduction, double k) {
  const double penalty = as<Dual>(reduction) ? k : unit_penalty(k, longest_of(basis));
  return reduction.rounding / ((nullity_of(reduction) > 0 ? 0 : reduction.least) + penalty);
}

// Whether that bound is within `allowed`. Usually it is so at any k, which takes no division to see.
bool errs_within(double allowed, const Basis& basis, const Reduction& reduction, double k) {
  return (reduction.rounding < allowed * reduction.least && nullity_of(reduction) == 0) ||
         error_bound(basis, reduction, k) <= allowed;
}

// k = 0 asks for the OLS figures, which refinement would not mend.
bool solves_directly(const Basis& basis, const Reduction& reduction, double k) {
  const bool may_refine = is_large(basis, reduction) && k > 0;
  return errs_within(may_refine ? kRefinableError : allowed_error(basis), basis, reduction, k);
}

// Whether its spectrum keeps the promise at every k. With a null space, unequal columns magnify the error,
// since the shortest solution then leans on the long ones.
bool is_accurate(const Basis& basis, const Reduction& reduction) {
  if (as<Factor>(reduction) || basis.order() == 0) return true;
  const double magnified = nullity_of(reduction) > 0 ? square(spread_of(basis)) : 1;
  return spectrum_error(reduction) * magnified <= allowed_error(basis);
}

// Wide data have no OLS figures to keep, and at a k that can be solved for, a criterion does not feel the
// eigenvalues that rounding has blurred. But no whole column may be lost among those.
bool dual_can_choose(const Basis& basis, const Reduction& dual) {
  return spectrum_error(dual) <= 1 / kClearOfRounding ||
         dual.rounding <= kSixDigits * square(std::ranges::min(basis.length));
}

bool meets(const Basis& basis, const Reduction& reduction, Demand demand) {
  if (!as<Factor>(reduction) && reduction.rounding == kInfinity) return false;
  if (is_accurate(basis, reduction)) return true;
  const bool large = is_large(basis, reduction), dual = as<Dual>(reduction);
  switch (demand.goal) {
    case Demand::spectrum: return false;
    case Demand::criterion:
      return large && (dual ? dual_can_choose(basis, reduction) : spectrum_error(reduction) <= kSixDigits);
    case Demand::solution:  // a dual keeps Z, so decompose() can still climb later; a Gram cannot
      return (large || dual) && solves_directly(basis, reduction, demand.k);
  }
  return false;
}

// Whether the eigenvalues that a dual left out may have held something. They may if one huge component, such
// as an offset, has hidden all others. Or y may be nearly exact, so that the rank matters, with no gap to
// show it.
bool blur_matters(const Basis& basis, const Spectrum& spectrum) {
  if (spectrum.rank() == basis.rows - basis.unpenalized()) return false;
  if (spectrum.rank() <= 1) return true;
  if (spectrum.lam.back() >= kClearOfRounding * spectrum.blur) return false;
  for (Index t = 0; t < basis.targets; ++t) {
    if (spectrum.rss[t] < kSixDigits * basis.total_squares(t)) return true;
  }
  return false;
}

Reduction rung_above(const Basis& basis, const Reduction& dual) {
  std::optional<Reduction> deflated = drop_dependent_rows(basis, dual);
  return deflated && is_accurate(basis, *deflated) ? std::move(*deflated) : factor_of(dual, basis);
}

bool has_eigenvectors(const Decomposition* decomposition) {
  return decomposition && (decomposition->spectrum.has_vectors() || !decomposition->left.empty());
}

}  // namespace

Problem reduce(const Data& data, const Scaling& scaling, Demand demand, ShiftedSums* known) {
  if (data.x.sparse && !can_reduce(data)) {
    fail(Status::too_large, "a sparse X of ", data.size(), " rows and ", data.x.columns,
         " columns is too large to decompose, as paths, comparisons, diagnoses, blocks and the direct solver "
         "must; only a "
         "fit by the iterative solver can take it");
  }
  check_shapes(data);
  if (scaling.penalty) check_penalty(*scaling.penalty, data.x.columns);
  const bool tall = has_more_rows_than(data, data.x.columns + scaling.unpenalized() - 1);
  require(data.levels.count == 0 || (tall && scaling.intercept),
          "absorbing an effect needs the intercept, and more rows than columns");
  Problem problem = tall ? gram_problem(data, scaling, known) : dual_problem(data, scaling);
  const auto& [basis, reduction, asked] = problem;
  if (tall && as<Gram>(reduction)->looks_singular && is_large(basis, reduction))
    drop_dependent_columns(problem, data);
  meet(problem, demand, &data);
  return problem;
}

Problem reduce(const RowFactor& factor, const Scaling& scaling, double sample_size) {
  if (scaling.penalty) check_penalty(*scaling.penalty, factor.predictors);
  Basis basis = basis_of(factor, scaling, sample_size);
  Reduction reduction = factor_of(factor, scaling, basis);
  return {std::move(basis), std::move(reduction), scaling};
}

void meet(Problem& problem, Demand demand, const Data* data) {
  if (!meets(problem.basis, problem.reduction, demand)) climb(problem, data);
}

void climb(Problem& problem, const Data* data) {
  auto& [basis, reduction, asked] = problem;
  if (as<Dual>(reduction)) {
    reduction = rung_above(basis, reduction);
  } else {
    reduction = {};  // frees the cross-products first
    reduction = factor_of(factor_rows(*data, basis), asked, basis);
  }
}

Decomposition decompose(const Basis& basis, const Reduction& reduction, Detail detail) {
  Decomposition result;
  Spectrum& spectrum = result.spectrum;
  if (basis.order() == 0) {
    spectrum.alpha = Matrix(0, basis.targets);
    for (Index t = 0; t < basis.targets; ++t)
      spectrum.rss.push_back(basis.is_diagonal() ? basis.total_squares(t) : as<Factor>(reduction)->rss[t]);
  } else if (as<Gram>(reduction)) {
    spectrum = decompose_gram(basis, reduction, detail);
  } else if (const Factor* factor = as<Factor>(reduction)) {
    spectrum = decompose_factor(basis, *factor);
  } else {
    const bool tries = meets(basis, reduction, {Demand::criterion}) &&
                       (detail != Detail::vectors || spectrum_error(reduction) <= kSixDigits);
    if (tries) result = decompose_dual(basis, reduction, detail);
    if (!tries || blur_matters(basis, spectrum)) {
      result = decompose(basis, rung_above(basis, reduction), detail);
      result.climbed = true;
    }
  }
  // With as many components as free rows, the residual can only be rounding.
  if (spectrum.rank() == basis.rows - basis.unpenalized() && spectrum.reaches_ols())
    std::ranges::fill(spectrum.rss, 0.0);
  return result;
}

bool can_solve(const Problem& problem, double k, const Decomposition* decomposition) {
  const auto& [basis, reduction, asked] = problem;
  if (basis.order() == 0 || (has_eigenvectors(decomposition) && is_accurate(basis, reduction))) return true;
  return solves_directly(basis, reduction, k);
}

Solution solve(Problem& problem, const Vector& ks, const Decomposition* decomposition, const Data* data) {
  const auto& [basis, reduction, asked] = problem;
  const auto [least_k, most_k] = std::ranges::minmax(ks);
  if (least_k == kInfinity || basis.order() == 0) return {Matrix(basis.order(), basis.targets)};
  if (!has_eigenvectors(decomposition)) decomposition = nullptr;

  if (const Factor* factor = as<Factor>(reduction)) {
    // A triangle keeps small coefficients more exactly than its SVD does.
    const bool directly = !decomposition || (least_k == most_k && factor->triangular && factor->full_rank);
    if (directly) return {solve_triangle(basis, *factor, least_k)};
    return {shrink(decomposition->spectrum, shrinkage_factors(decomposition->spectrum, ks))};
  }
  const bool refine = !(decomposition && is_accurate(basis, reduction)) &&
                      !errs_within(allowed_error(basis), basis, reduction, least_k);
  if (const Dual* dual = as<Dual>(reduction)) return {solve_dual(*dual, ks, decomposition, refine), refine};
  // Without OLS, the pass that refines is also the only source of the RSS.
  const bool pass = refine || as<Gram>(reduction)->rss_at > 0;
  return {solve_gram(problem, ks, decomposition ? &decomposition->spectrum : nullptr, pass ? data : nullptr),
          pass};
}

Route route_of(const Reduction& reduction, bool refined) {
  const Factor* factor = as<Factor>(reduction);
  const Route::Form form = factor                ? (factor->triangular ? Route::Form::qr : Route::Form::svd)
                           : as<Dual>(reduction) ? Route::Form::dual
                                                 : Route::Form::gram;
  return {form, nullity_of(reduction) > 0 || (as<Dual>(reduction) && !as<Dual>(reduction)->span.empty()),
          refined};
}

}  // namespace ridgekit
