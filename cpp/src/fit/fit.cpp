// One fit:  rows → reduce → decompose → count rows → select k → solve → the caller's units.
#include <cmath>

#include "fit/fitting.hpp"
#include "fit/iterative.hpp"
#include "model/moments.hpp"
#include "model/spectrum.hpp"
#include "runtime/memory.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "select/folds.hpp"

namespace ridgekit {
namespace {

Solution solve_decomposed(Problem& problem, const Decomposition& decomposition, const Selected& selected,
                          const Data* data) {
  const Spectrum& spectrum = decomposition.spectrum;
  if (!selected.factors.empty()) return {shrink(spectrum, selected.factors)};
  Vector ks = selected.k;
  for (Index t = 0; t < std::ssize(ks); ++t) ks[t] = working_k(problem.basis, spectrum, t, ks[t]);
  return solve(problem, ks, &decomposition, data);
}

Fit assemble(Problem&& problem, Decomposition* decomposition, Selected&& selected, const Solution& solution) {
  auto [coef, intercepts] = unscale(problem.basis, solution.coef);
  for (const double intercept : intercepts) {  // finite only if every slope is
    if (!std::isfinite(intercept))
      throw UndefinedRule(Status::undefined_k,
                          "the rule is undefined for these data: its coefficients overflow");
  }
  Matrix effects = level_effects(problem.basis, coef);
  const Route route = route_of(problem.reduction, solution.refined);
  Spectrum* const spectrum = decomposition ? &decomposition->spectrum : nullptr;
  std::shared_ptr<const Reduction> reduction;
  if (!spectrum || !spectrum->has_vectors() || !spectrum->reaches_ols())
    reduction = std::allocate_shared<Reduction>(detail::Allocator<Reduction>(), std::move(problem.reduction));
  return {std::move(selected.k),
          std::move(intercepts),
          std::move(coef),
          route,
          std::move(selected.value),
          std::move(effects),
          std::move(problem.basis),
          std::move(selected.factors),
          spectrum ? std::optional(std::move(*spectrum)) : std::nullopt,
          std::move(reduction)};
}

// The sums of all rows are those of the folds, so one pass serves both.
Fit fit_by_folds(const Data& data, const Choice& choice, const FitOptions& options) {
  const SplitRows split(data, options.folds, options.intercept);
  Tuning tuning = tuning_of(options);
  tuning.split = &split;
  return fit_problem(
      pose(data, scaling_of(options), demand_of(choice), split.sums_of(split.all_pieces()).get()), choice,
      &data, tuning);
}

}  // namespace

Problem pose(const Data& data, const Scaling& scaling, Demand demand, ShiftedSums* known) {
  Problem problem = reduce(data, scaling, demand, known);
  problem.basis.distinct_rows = count_distinct_rows(data, scaling.unpenalized());
  return problem;
}

Problem pose(const Moments& moments, const Scaling& scaling) {
  if (moments.keeps_rows()) return pose(KeptRows(moments).data(), scaling);
  return reduce(moments.factor, scaling, static_cast<double>(moments.rows));
}

Fit fit_problem(Problem&& problem, const Choice& choice, const Data* data, const Tuning& tuning) {
  require(problem.basis.targets > 0, "a fit needs a y");
  const auto finish = [&](Selected&& selected, Decomposition* known) {
    if (!choice.is_family() && !can_solve(problem, std::ranges::min(selected.k), known)) {
      climb(problem, data);
      return fit_problem(std::move(problem), choice, data, tuning);
    }
    const Solution solution =
        known ? solve_decomposed(problem, *known, selected, data) : solve(problem, selected.k, nullptr, data);
    return assemble(std::move(problem), known, std::move(selected), solution);
  };
  if (std::optional<Selected> selected = select_directly(choice, problem))
    return finish(std::move(*selected), nullptr);
  Decomposition decomposition = decompose(problem.basis, problem.reduction, detail_for(choice));
  if (decomposition.climbed) climb(problem, data);
  return finish(select_k(choice, problem, decomposition, data, tuning), &decomposition);
}

Fit fit_rows(const Data& data, const Choice& choice, const FitOptions& options) {
  if (takes_iterative_route(data, choice, options)) {
    if (std::optional<Fit> fit = fit_iteratively(data, choice, options)) return std::move(*fit);
  }
  if (choice.method() == Method::cv && SplitRows::repays(data, options.folds))
    return fit_by_folds(data, choice, options);
  return fit_problem(pose(data, scaling_of(options), demand_of(choice)), choice, &data, tuning_of(options));
}

Fit fit(const Data& data, const Choice& choice, const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  const SpareScope reuse;
  check_available(choice, true);
  return fit_rows(data, choice, options);
}

Fit fit(const Moments& moments, const Choice& choice, const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  check_available(choice, false);
  require(options.solver != Solver::iterative,
          "the iterative solver needs the rows, which Moments do not keep");
  if (!moments.keeps_rows())
    return fit_problem(pose(moments, scaling_of(options)), choice, nullptr, tuning_of(options));
  // Tall Moments give the OLS figures however many rows they hold. Wide ones have none to give.
  const KeptRows kept(moments);
  const Demand demand = moments.rows > moments.predictors ? Demand{} : demand_of(choice);
  return fit_problem(pose(kept.data(), scaling_of(options), demand), choice, &kept.data(),
                     tuning_of(options));
}

const Fit& Workspace::fit(const Data& data, const Choice& choice, const FitOptions& options) {
  const PoolScope scope(pool_);
  // A Fit has some thirty buffers to move, so the new one is made where it will stay. The data may be a view
  // of the old one, which goes only afterwards.
  Place& next = places_[static_cast<void*>(last_) == places_[0].bytes];
  Fit* const fit = new (next.bytes) Fit(ridgekit::fit(data, choice, options));
  if (Fit* const old = std::exchange(last_, fit)) std::destroy_at(old);
  return *fit;
}

Workspace::~Workspace() {
  if (last_) std::destroy_at(last_);
}

}  // namespace ridgekit
