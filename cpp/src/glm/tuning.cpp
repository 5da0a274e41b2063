#include "glm/tuning.hpp"

#include <cmath>

#include "rules/compiled.hpp"
#include "runtime/median.hpp"

namespace ridgekit {
namespace {

// Of one row's loss, or of a unit of deviance.
constexpr double kNegligibleShare = 1e-3;
// As in glmnet, a path ends once this little of the null deviance is left.
constexpr double kLeastDevianceShare = 1e-3;
// It also ends at this deviance, where the fitted chances of the wrong classes add up to about one row. n
// rows cannot show an error rate below 1 / n, and a small sample is often separated by luck.
constexpr double kLeastDeviance = 2;
// Huber's path ends once its scale is this share of the optimism. The fit then all but interpolates the
// inliers. A smaller k would only shrink the scale to its floor, and then let the outliers in.
constexpr double kLeastScaleShare = 0.01;
constexpr KTrial kFailed{kInfinity, kInfinity, -kInfinity, 0, true};

// A held-out error is the fitted rows' error, which rises with k, plus an optimism, which falls.
KTrial held_out_trial(const GlmResponses& responses, Index lane, double error, double fitted,
                      double removable_share, double rows, bool is_lowest) {
  if (!(error < kInfinity)) return kFailed;
  if (responses.family == Family::huber) {  // its scale is that of √w · e, and the errors are those of e
    const double root = std::sqrt(responses.weight[lane] / responses.present[lane]);
    is_lowest |= responses.huber_scale(lane) <= kLeastScaleShare * root * (error - fitted);
  }
  return {error, error - removable_share * fitted, fitted, kNegligibleShare * error / rows, is_lowest};
}

PerLane<KTrial> leave_one_out_trials(const Newton& newton, const Vector& leaving) {
  const HeldOut held = leave_one_out(newton, leaving);
  const PerLane<> removable = newton.removable_shares();
  PerLane<> cases = newton.responses.present;
  if (!leaving.empty())
    cases[0] = std::transform_reduce(leaving.begin(), leaving.end(), 0.0, std::plus(),
                                     [](double share) { return 1 / share; });
  PerLane<KTrial> trials = {};
  for (Index lane = 0; lane < std::min(newton.design.width, kPadding); ++lane) {
    trials[lane] = held_out_trial(newton.responses, lane, held.error[lane], held.fitted[lane],
                                  removable[lane], cases[lane], is_saturated(newton, lane));
  }
  return trials;
}

// −2 log of the marginal likelihood is about deviance + k‖b‖² + log det H − r log k, for r penalised
// coefficients. The last two terms fall as k grows, but by no more than r log(1 + trace / k).
PerLane<KTrial> reml_trials(const Newton& newton, const PerLane<>& ks) {
  const GlmDesign& design = newton.design;
  const PerLane<> log_determinant = design.log_determinant(newton.hessian(), newton.diagonal());
  const PerLane<> removable = newton.removable_shares();
  PerLane<KTrial> trials = {};
  for (Index lane = 0; lane < design.width; ++lane) {
    double penalized = 0;
    for (Index j = 0; j < design.order; ++j) penalized += design.penalty[j * design.width + lane] > 0;
    const double objective = newton.objective(lane);
    const double value = objective + log_determinant[lane] - penalized * std::log(ks[lane]);
    const double trace = newton.responses.null_curvature[lane] * newton.prior_variance(lane);
    trials[lane] = {value, value - objective + (1 - removable[lane]) * newton.deviance(lane),
                    value - penalized * std::log1p(trace / (penalized * ks[lane])), kNegligibleShare,
                    is_saturated(newton, lane)};
  }
  return trials;
}

// An iterative design cannot tell what a smaller k might gain, so its search must not start on the plateau
// where only a few long columns count. This is the prior variance if all were of a typical size, with room
// for the skew of ordinary counts.
double typical_variance(const GlmDesign& design) {
  constexpr double kSkew = 16;
  Vector shares;
  for (Index j = 0; j < design.order; ++j) {
    if (design.penalty[j] > 0) shares.push_back(square(design.size[j]) / design.penalty[j]);
  }
  return shares.empty() ? 0 : kSkew * static_cast<double>(shares.size()) * median(shares);
}

// try_at(ks) fits at those, and gives each lane's KTrial.
Tuned search(Newton& newton, Method method, PerLane<bool> wanted, auto try_at) {
  const Index width = newton.design.width;
  PerLane<KSearch> searches;
  Tuned tuned{in_every_lane(kNaN), in_every_lane(kNaN)};
  for (Index lane = 0; lane < width; ++lane) {
    const auto [start, least, most] = k_range(newton, lane, method);
    if (wanted[lane] && most == 0) tuned.k[lane] = kInfinity;  // nothing is penalised
    if (wanted[lane] && std::isnan(most)) newton.status[lane] = Status::out_of_range;
    wanted[lane] &= most > 0;
    if (wanted[lane]) searches[lane] = KSearch(start, least, most);
  }
  for (;;) {
    PerLane<> ks = in_every_lane(kNaN);
    for (Index lane = 0; lane < width; ++lane) ks[lane] = wanted[lane] ? searches[lane].next_k() : kNaN;
    if (std::ranges::all_of(ks, [](double k) { return std::isnan(k); })) break;
    const PerLane<KTrial> trials = try_at(ks);
    for (Index lane = 0; lane < width; ++lane) {
      if (std::isnan(ks[lane])) continue;
      const bool fitted = newton.status[lane] == Status::ok;
      // No k mends separation. A lane must not choose from fewer k than a single fit would.
      wanted[lane] = fitted || (newton.status[lane] != Status::separated && width == 1);
      searches[lane].tell(fitted && trials[lane].value < kInfinity ? trials[lane] : kFailed);
    }
  }
  for (Index lane = 0; lane < width; ++lane) {
    if (!wanted[lane]) continue;
    if (searches[lane].best_value() == kInfinity) {
      newton.status[lane] = Status::no_convergence;
    } else {
      tuned.k[lane] = searches[lane].best_k(), tuned.value[lane] = searches[lane].best_value();
    }
  }
  return tuned;
}

}  // namespace

bool is_tuned(const Choice& choice, Family family) {
  const Method method = choice.method();
  require(method != Method::gcv && method != Method::aicc,
          "gcv and aicc are for a Gaussian y; use \"auto\", which is leave-one-out here, or \"cv\"");
  require(method != Method::reml || family != Family::huber,
          "reml needs a likelihood, which Huber's loss is not; use \"auto\" or \"cv\"");
  if (const CompiledRule* rule = choice.compiled()) {
    for (const Index place : rule->program.searches) {
      const auto named = static_cast<Method>(static_cast<int>(rule->program.body[place].constant));
      require(named != Method::gcv && named != Method::aicc && named != Method::reml,
              "only a Gaussian fit takes a rule formula that names gcv, aicc or reml");
    }
  }
  return method == Method::automatic || method == Method::loo || method == Method::reml ||
         method == Method::cv;
}

HeldOut leave_one_out(const Newton& newton, const Vector& leaving) {
  const GlmResponses& responses = newton.responses;
  Vector leverages(responses.y.size(), 0.0);
  newton.design.leverages(newton.hessian(), newton.diagonal(), leverages);
  for (Index i = 0; i < std::ssize(leaving); ++i) leverages[i] *= leaving[i];
  const LossSums sums = responses.losses(leverages.data());
  HeldOut held = {};
  for (Index lane = 0; lane < responses.width; ++lane) {
    held.error[lane] = responses.sum(sums.held_out, lane) / responses.weight[lane];
    held.fitted[lane] = responses.sum(sums.fitted, lane) / responses.weight[lane];
  }
  return held;
}

// It starts where a prior of variance 1 / k gives η a variance of 1. At the trace of Z'WZ times 4 the edf is
// under a quarter, which is as far as auto goes, so that its predictions still rank the rows.
KRange k_range(const Newton& newton, Index lane, Method method) {
  const GlmResponses& responses = newton.responses;
  const double variance = newton.prior_variance(lane), trace = variance * responses.null_curvature[lane];
  const double start =
      newton.design.is_iterative ? std::min(variance, typical_variance(newton.design)) : variance;
  return {start * responses.weight[lane] / responses.present[lane], kLeastK * trace,
          (method == Method::automatic ? 4 : 4096) * trace};
}

bool is_saturated(const Newton& newton, Index lane) {
  return newton.responses.family == Family::binomial && !newton.responses.has_shares[lane] &&
         newton.deviance(lane) <= std::max(kLeastDevianceShare * newton.null_deviance[lane],
                                           kLeastDeviance * newton.responses.least_weight[lane]);
}

Tuned tune(Newton& newton, Method method, const PerLane<bool>& wanted, const Vector& leaving) {
  return search(newton, method, wanted, [&](const PerLane<>& ks) {
    // Huber's scale may have several fixed points. The one to judge is the one that the final fit will find.
    if (newton.responses.family == Family::huber) newton.restart();
    newton.converge(ks, kLeaveOneOutAccuracy);
    return method == Method::reml ? reml_trials(newton, ks) : leave_one_out_trials(newton, leaving);
  });
}

// A fold is the same problem with other weights, so each starts from the last one's minimum. η is kept for
// the rows without weight too, and is their prediction.
Tuned tune_by_folds(Newton& newton, const Data& data, std::span<const Fold> folds,
                    std::span<const Vector> shares) {
  GlmResponses& responses = newton.responses;
  const Vector weights = responses.weights;
  Buffer<Index> place(data.x.rows, -1);
  for (Index i = 0; i < data.size(); ++i) place[data.rows[i]] = i;
  const auto weigh = [&](Index fold, bool tests) {
    const Selection& rows = tests ? folds[fold].test : folds[fold].train;
    std::ranges::fill(responses.weights, 0.0);
    for (Index i = 0; i < rows.count; ++i) {
      if (const Index at = place[rows[i]]; at >= 0) responses.weights[at] += weights[at];
    }
    for (Index i = 0; !shares.empty() && i < data.size(); ++i)
      responses.weights[i] *= tests ? shares[fold][i] : 1 - shares[fold][i];
    newton.forget_rows();
    return std::reduce(responses.weights.begin(), responses.weights.end());
  };
  const Tuned tuned = search(newton, Method::cv, {true}, [&](const PerLane<>& ks) {
    double error = 0, fitted = 0, removable = 0, tested = 0;
    bool is_lowest = true;
    for (Index fold = 0; fold < std::ssize(folds); ++fold) {
      const double trained = weigh(fold, false);
      if (trained == 0) fail(Status::too_few_rows, "a fold of cv has no training rows");
      newton.converge(ks, kFoldAccuracy);
      if (newton.status[0] == Status::separated) {
        fail(Status::separated, "the training rows of a fold of cv have one class, or are separated by the ",
             "unpenalised terms; shuffle the rows, or pass a splitter such as StratifiedKFold",
             newton.design.is_iterative ? "; with solver=\"direct\", auto needs no folds" : "");
      }
      if (newton.status[0] != Status::ok) return PerLane<KTrial>{kFailed};
      const double own = responses.sum(responses.losses().fitted, 0) / trained;
      removable = std::max(removable, newton.removable_shares()[0]);
      is_lowest &= is_saturated(newton, 0);
      const double weight = weigh(fold, true);
      error += responses.sum(responses.losses().fitted, 0), fitted += own * weight, tested += weight;
    }
    if (tested == 0) throw UndefinedRule(Status::too_few_rows, "cv needs a fold with test rows");
    return PerLane<KTrial>{held_out_trial(responses, 0, error / tested, fitted / tested, removable,
                                          shares.empty() ? responses.present[0] : responses.weight[0],
                                          is_lowest)};
  });
  responses.weights = weights;
  newton.forget_rows();
  return tuned;
}

}  // namespace ridgekit
