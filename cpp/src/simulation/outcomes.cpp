#include "simulation/outcomes.hpp"

#include <cmath>

#include "runtime/median.hpp"
#include "runtime/numbers.hpp"

namespace ridgekit {
namespace {

double mean(const Tally& tally) { return tally.count > 0 ? tally.mean : kNaN; }
double standard_error(const Tally& tally) { return tally.sd() / std::sqrt(tally.count); }
// The mean of zeros and ones, without the rounding of its merges.
double share(const Tally& tally) { return std::round(mean(tally) * tally.count) / tally.count; }

double median_of_defined(std::span<double> values) {
  const auto end =
      std::remove_if(values.begin(), values.end(), [](double value) { return std::isnan(value); });
  return end == values.begin() ? kNaN : median({values.begin(), end});
}

// The figures that need only this entrant's tallies.
Outcome own_figures(const Experiment& experiment, const Slots& slots, Index p, const Tally* tallies) {
  const Measures& measures = experiment.measures;
  const Tally& loss = tallies[Slots::loss];
  Outcome outcome{mean(loss), standard_error(loss), mean(tallies[Slots::k]),
                  static_cast<double>(experiment.replications) - loss.count};
  if (loss.count == 0) return outcome;
  if (measures.sd_k) outcome.sd_k = std::isnan(outcome.mean_k) ? kNaN : tallies[Slots::k].sd();
  if (measures.prediction) outcome.prediction_error = mean(tallies[slots.prediction]);
  if (measures.mae) outcome.mae = mean(tallies[slots.absolute]);
  if (measures.ols) {
    outcome.ratio_to_ols = outcome.emse / mean(tallies[slots.ols]);
    outcome.beats_ols = share(tallies[slots.beats]);
  }
  if (measures.bias) {
    outcome.bias2 = outcome.variance = 0;
    for (const Tally& error : std::span(tallies + slots.errors, p)) {
      outcome.bias2 += square(mean(error));
      outcome.variance += error.squares / loss.count;
    }
  }
  const auto test = [&](Index figure) { return mean(tallies[slots.tests + figure]); };
  if (measures.tests) outcome.size = test(TTests::size), outcome.power = test(TTests::power);
  if (measures.coverage) outcome.coverage = test(TTests::coverage), outcome.width = test(TTests::width);
  return outcome;
}

bool is_baseline(const Choice& rule) {
  return rule.method() == Method::oracle || rule.method() == Method::best_constant;
}

}  // namespace

void conclude(const Scoring& scoring, Index p, const Buffer<Tally>& tallies, Matrix& losses,
              std::span<Outcome> outcomes) {
  const Measures& measures = scoring.experiment.measures;
  const Index rules = std::ssize(scoring.rules);
  const Slots slots(scoring, p);
  const auto of = [&](Index entrant) { return &tallies[entrant * slots.per_entrant]; };
  // A baseline knows the truth, so it is the best only where no real rule is defined.
  const auto standing = [&](Index entrant) {
    const Tally& loss = of(entrant)[Slots::loss];
    return std::tuple(loss.count == 0, entrant < rules && is_baseline(scoring.rules[entrant]), loss.mean);
  };
  Index best = 0;
  for (Index entrant = 1; entrant < scoring.entrants; ++entrant)
    best = standing(entrant) < standing(best) ? entrant : best;
  for (Index entrant = 0; entrant < scoring.entrants; ++entrant) {
    Outcome& outcome = outcomes[entrant] = own_figures(scoring.experiment, slots, p, of(entrant));
    if (scoring.experiment.family) outcome.no_ml_fit = share(of(0)[slots.no_maximum]);
    if (of(entrant)[Slots::loss].count == 0) continue;
    if (measures.median)
      outcome.median_error = median_of_defined(std::span(losses[entrant], losses.columns()));
    if (measures.gaps) {
      const Tally& gap = of(std::max(entrant, best))[slots.gaps + std::min(entrant, best)];
      outcome.gap = entrant == best ? 0 : (entrant > best ? 1 : -1) * mean(gap) + 0.0;
      outcome.gap_se = entrant == best ? 0 : standard_error(gap);
    }
    if (entrant >= rules) continue;
    const Tally* parameter = of(entrant) + slots.parameters;
    for (const std::string& name : parameter_names(scoring.rules[entrant]))
      outcome.parameters[name] = mean(*parameter++);
  }
}

}  // namespace ridgekit
