#include "select/select_k.hpp"

#include <cmath>

#include "linalg/kernels.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "select/cross_validation.hpp"
#include "select/holdout.hpp"
#include "select/kernels.hpp"
#include "select/lane_selector.hpp"

namespace ridgekit {
namespace {

void require_ols(const Basis& basis, const RowCount& count) {
  constexpr const char* kInstead = "; use k=\"auto\", another criterion such as \"loo\", or a number";
  const Index needed = basis.order() + basis.unpenalized() + 1;
  if (count.rows <= static_cast<double>(needed - 1)) {
    throw UndefinedRule(
        Status::too_few_rows,
        message("this rule needs the OLS estimates, but there are too few rows for them: ", basis.order(),
                " predictors need at least ", needed, " rows, got ", count.rows,
                count.rows < basis.sample_size ? " that are not copies or tied to the others" : "",
                kInstead));
  }
  if (count.rank < basis.order()) {
    throw UndefinedRule(
        Status::dependent_columns,
        message("this rule needs the OLS estimates, but the columns are linearly dependent (rank ",
                count.rank, " of ", basis.order(), ")", kInstead));
  }
}

Vector given_ks(const Choice& choice, Index targets) {
  const std::span<const double> ks = choice.ks();
  if (ks.empty()) return Vector(targets, choice.parameter());
  require(std::ssize(ks) == targets, "k has ", ks.size(), " numbers, but y has ", targets,
          targets == 1 ? " target; compare and path take several k" : " targets");
  return Vector(ks.begin(), ks.end());
}

// The targets take a SIMD lane each, and threads share them out.
void select_in_lanes(const Choice& choice, const Basis& basis, const Spectrum& spectrum,
                     const TargetGroup& group, Selected& selected) {
  const Index rank = group.count.rank, m = std::ssize(group.targets);
  // A function is costly to call, so it gets all the targets at once.
  const Index width = choice.method() == Method::function ? round_up(m, simd_lanes()) : simd_lanes();
  constexpr double kOperationsPerComponent = 500;  // in a search of some fifty points
  const int threads = threads_for(kOperationsPerComponent * static_cast<double>(rank * m));
  const Index share = threads > 1 ? round_up(ceil_divide(m, threads), width) : m;
  parallel_blocks(m, share, threads, [&](Index start, Index size) {
    SpectraBlock block(rank, basis.order(), width, basis.unpenalized());
    block.set_design(basis, spectrum, group.count, choice.needs_vectors());
    LaneSelector selector(choice, block.view);
    selector.prepare();
    for_blocks(size, width, 0, 1, [&](Index first, Index count) {
      const std::span targets = std::span(group.targets).subspan(start + first, count);
      block.set_targets(spectrum, group.count, targets);
      selector.select();
      if (!selected.value.empty()) {
        double values[kPadding];
        select_kernels().evaluate(choice.method(), block.view, selector.k(0), values);
        for (Index lane = 0; lane < count; ++lane) selected.value[targets[lane]] = values[lane];
      }
      for (Index lane = 0; lane < count; ++lane) {
        selected.k[targets[lane]] = selector.k(0)[lane];
        for (Index c = 0; c < rank && choice.is_family(); ++c)
          selected.factors[c][targets[lane]] = selector.factors(0)[c * width + lane];
      }
    });
  });
}

// One k for all targets is that of a single one, whose α̂² and RSS are their means. For gcv that minimises the
// targets' sum, and for reml it is the model in which they share both variances.
void select_for_pooled(const Choice& choice, const Basis& basis, const Spectrum& spectrum,
                       const TargetGroup& group, Selected& selected) {
  const Index m = basis.targets;
  const double share = 1 / static_cast<double>(m);
  Spectrum pooled{spectrum.lam,
                  choice.needs_vectors() ? spectrum.eigenvectors() : Matrix(),
                  Matrix(spectrum.rank(), 1),
                  {share * std::reduce(spectrum.rss.begin(), spectrum.rss.end())}};
  for (Index c = 0; c < spectrum.rank(); ++c)
    pooled.alpha[c][0] = std::sqrt(
        share * std::transform_reduce(spectrum.alpha[c], spectrum.alpha[c] + m, spectrum.alpha[c], 0.0));
  pooled.counts = spectrum.counts;
  select_in_lanes(choice, basis, pooled, {group.count, {0}}, selected);
  for (Vector* values : {&selected.k, &selected.value}) {
    if (!values->empty()) std::fill(values->begin() + 1, values->end(), values->front());
  }
  for (Index c = 0; c < selected.factors.rows(); ++c)
    std::fill_n(selected.factors[c] + 1, m - 1, selected.factors[c][0]);
}

// The rule sees Σλ, Σα̂² and Σλα̂², which are the trace of Z'Z, ‖b‖² and b'Z'y for the OLS estimate b.
double select_by_sums(const Choice& choice, const Basis& basis, const Gram& gram) {
  const Index order = basis.order(), width = simd_lanes();
  double trace = 0, squares = 0, explained = 0;
  for (Index i = 0; i < order; ++i) {
    trace += square(basis.length[i]) * gram.system[i][i];
    squares += square(gram.ols[i][0] / basis.length[i]);
    explained += gram.ols[i][0] * gram.right[i][0];
  }
  const double given[] = {trace, squares, explained, gram.rss[0], basis.sample_size};
  double values[std::size(given) * kPadding];
  for (Index i = 0; i < std::ssize(given); ++i) std::fill_n(values + i * width, kPadding, given[i]);
  const Spectra spectra{.rank = order,
                        .predictors = order,
                        .width = width,
                        .used = 1,
                        .unpenalized = static_cast<double>(basis.unpenalized()),
                        .rss = values + 3 * width,
                        .rows = values + 4 * width,
                        .sums = values};
  LaneSelector selector(choice, spectra);
  selector.prepare();
  selector.select();
  return *selector.k(0);
}

// A constant y has zero slopes whatever k is, so no rule is undefined for it.
void check_defined(const Choice& choice, const Basis& basis, Index rank, Selected& selected) {
  for (Index t = 0; t < basis.targets; ++t) {
    double& k = selected.k[t];
    const bool constant = basis.total_squares(t) == 0;
    const auto refuse = [&](const auto&... parts) {
      throw UndefinedRule(Status::undefined_k,
                          message("the rule is undefined for ",
                                  basis.targets > 1 ? message("target ", t) : "these data", ": ", parts...));
    };
    for (Index c = 0; c < selected.factors.rows(); ++c) {
      if (std::isfinite(selected.factors[c][t])) continue;
      if (!constant && k < 0) refuse("it gives the negative k = ", k);
      if (!constant) refuse("a shrinkage factor is NaN or infinite");
      selected.factors[c][t] = 0;
    }
    if (choice.is_family() || k >= 0) continue;
    if (choice.method() == Method::edf) refuse("edf cannot exceed the rank, which is ", rank);
    if (!constant) refuse("it gives ", std::isnan(k) ? "k = NaN" : message("the negative k = ", k));
    k = kInfinity;
  }
}

// Calls select(group, selected) for the targets that share each count of rows. With `shared_k` that is all of
// them, at the largest count.
Selected select_by_group(const Choice& choice, const Basis& basis, const Spectrum& spectrum,
                         const Tuning& tuning, auto select) {
  const Index m = basis.targets;
  if (choice.method() == Method::given) return {given_ks(choice, m), {}};
  if (spectrum.rank() == 0) return {Vector(m, kInfinity), {}};
  Selected selected{Vector(m), choice.is_family() ? Matrix(spectrum.rank(), m) : Matrix(),
                    Vector(choice.needs_rows() || tuning.wants_values ? m : 0)};
  Buffer<TargetGroup> groups = group_targets(
      basis, spectrum, choice.method() == Method::automatic ? Counting::always : Counting::if_exact);
  if (tuning.shared_k && groups.size() > 1) {
    groups = {{std::ranges::max(groups, {},
                                [](const TargetGroup& group) {
                                  return std::pair(group.count.rows, !group.count.interpolates);
                                })
                   .count,
               Buffer<Index>(m)}};
    std::iota(groups[0].targets.begin(), groups[0].targets.end(), 0);
  }
  for (const TargetGroup& group : groups) {
    if (choice.needs_ols()) require_ols(basis, group.count);
    select(group, selected);
  }
  check_defined(choice, basis, spectrum.rank(), selected);
  return selected;
}

}  // namespace

Demand demand_of(const Choice& choice) {
  if (choice.method() == Method::given)
    return choice.ks().empty() ? Demand{Demand::solution, choice.parameter()} : Demand{Demand::criterion};
  // A rule may turn on the least eigenvalue, or on the OLS estimate.
  return {choice.compiled() || choice.needs_ols() || choice.needs_vectors() ? Demand::spectrum
                                                                            : Demand::criterion};
}

Detail detail_for(const Choice& choice) {
  if (choice.needs_vectors() || choice.is_family()) return Detail::vectors;
  return choice.method() == Method::loo || choice.method() == Method::given ? Detail::shrink : Detail::values;
}

bool needs_only_sums(const Choice& choice) {
  return choice.compiled() && !choice.compiled()->needs_eigenvalues && !choice.is_family();
}

void check_available(const Choice& choice, bool has_rows) {
  const Method method = choice.method();
  require(method != Method::oracle && method != Method::best_constant,
          "oracle and best_constant need the true coefficients, so they work only in a simulation");
  require(has_rows || !choice.needs_rows(),
          "loo and cv need the rows, which are not kept here; use \"auto\", \"gcv\" or another criterion");
}

std::optional<Selected> select_directly(const Choice& choice, const Problem& problem) {
  const Basis& basis = problem.basis;
  if (choice.method() == Method::given) {
    if (!choice.ks().empty() || !can_solve(problem, choice.parameter())) return {};
    return Selected{given_ks(choice, basis.targets), {}};
  }
  // With full rank and no copies, the count of rows is n.
  const Gram* gram = std::get_if<Gram>(&problem.reduction.form);
  if (!needs_only_sums(choice) || !gram || gram->ols.empty() || basis.targets > 1 ||
      !basis.distinct_rows.empty())
    return {};
  if (choice.needs_ols()) require_ols(basis, {basis.sample_size, basis.order(), false});
  Selected selected{{select_by_sums(choice, basis, *gram)}, {}};
  check_defined(choice, basis, basis.order(), selected);
  return selected;
}

Selected select_k(const Choice& choice, const Basis& basis, const Spectrum& spectrum, const Tuning& tuning) {
  const auto select = tuning.shared_k && basis.targets > 1 ? select_for_pooled : select_in_lanes;
  return select_by_group(choice, basis, spectrum, tuning, [&](const TargetGroup& group, Selected& selected) {
    select(choice, basis, spectrum, group, selected);
  });
}

Selected select_k(const Choice& choice, const Problem& problem, const Decomposition& decomposition,
                  const Data* data, const Tuning& tuning) {
  const Basis& basis = problem.basis;
  const Spectrum& spectrum = decomposition.spectrum;
  if (!choice.needs_rows()) return select_k(choice, basis, spectrum, tuning);
  return select_by_group(choice, basis, spectrum, tuning, [&](const TargetGroup& group, Selected& selected) {
    const Minima minima{selected.k, selected.value};
    if (choice.method() == Method::cv) return cross_validated_k(*data, problem, tuning, group, minima);
    with_fitted_rows(*data, problem, decomposition, [&](const RowSource& rows) {
      leave_one_out_k({rows, spectrum, &group.count}, basis.weight, group.targets, tuning.shared_k, minima);
    });
  });
}

}  // namespace ridgekit
