#include "simulation/scores.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "runtime/numbers.hpp"

namespace ridgekit {

// Chan, Golub and LeVeque's update. An infinite k makes the mean infinite, not NaN.
void Tally::operator+=(const Tally& other) {
  if (other.count == 0) return;
  const double total = count + other.count, gap = other.mean - mean;
  squares += other.squares + gap * gap * count * other.count / total;
  mean = std::isfinite(gap) ? mean + gap * (other.count / total) : mean + other.mean;
  count = total;
}

double Tally::sd() const {
  return std::isinf(mean) ? kInfinity : count > 1 ? std::sqrt(squares / (count - 1)) : kNaN;
}

Scoring::Scoring(std::span<const Choice> choices, const Experiment& asked)
    : rules(choices),
      experiment(asked),
      entrants(std::ssize(choices) + std::ssize(asked.competitors)),
      kept_losses(asked.measures.median ? std::min(asked.replications, kMaxMedianSample) : 0) {
  if (asked.measures.tests || asked.measures.coverage) critical.emplace(asked.quantile);
}

Slots::Slots(const Scoring& scoring, Index p) : per_entrant(2) {
  const Measures& measures = scoring.experiment.measures;
  const auto take = [&](bool wanted, Index count) {
    return std::exchange(per_entrant, per_entrant + (wanted ? count : 0));
  };
  ols = take(measures.ols, 1);
  beats = take(measures.ols, 1);
  prediction = take(measures.prediction, 1);
  absolute = take(measures.mae, 1);
  no_maximum = take(scoring.experiment.family.has_value(), 1);
  tests = take(scoring.critical.has_value(), TTests::kFigures);
  errors = take(measures.bias, p);
  gaps = take(measures.gaps, scoring.entrants);
  Index most = 0;
  for (const Choice& rule : scoring.rules) most = std::max(most, std::ssize(parameter_names(rule)));
  parameters = take(true, most);
}

Scores::Scores(const Scoring& scoring, std::span<const Choice> rules, const Spectra& spectra, Matrix& kept)
    : measures_(scoring.experiment.measures),
      rules_(std::ssize(rules)),
      spectra_(spectra),
      kept_(kept),
      slots_(scoring, spectra.predictors),
      parameters_(rules, spectra),
      bias_by_component_(!scoring.experiment.redraw && spectra.rank == spectra.predictors),
      tallies_(scoring.entrants * slots_.per_entrant, LaneTally{}),
      losses_(scoring.entrants * spectra.width),
      ols_(spectra.width),
      values_(spectra.width, 0.0) {
  if (scoring.critical) tests_.emplace(*scoring.critical, spectra);
  if (measures_.bias || measures_.prediction || measures_.mae)
    errors_.assign(spectra.rank * spectra.width, 0.0);
  if (!errors_.empty() || scoring.entrants > rules_) misses_.assign(spectra.predictors * spectra.width, 0.0);
}

void Scores::set(const Axes& axes) {
  axes_ = axes;
  unseen_loss_ = std::inner_product(axes.unseen.begin(), axes.unseen.end(), axes.unseen.begin(), 0.0);
  if (tests_) tests_->set(axes);
}

void Scores::count(Index entrant, Index slot, const double* values, const double* defined,
                   const double* next_slot) {
  LaneTally* const tallies = &tallies_[entrant * slots_.per_entrant + slot];
  if (blocks_ == 1) {
    // Summing about the first value keeps the variance of a nearly constant one exact.
    if (std::isfinite(values[0] + defined[0])) tallies[0].origin = values[0];
    if (next_slot && std::isfinite(next_slot[0] + defined[0])) tallies[1].origin = next_slot[0];
  }
  kernel_.tally(values, next_slot, defined, spectra_.used, tallies);
}

// No rule can estimate the part of β in X's null space, so that adds the same to every loss.
void Scores::find_losses(const double* k, const double* factors, double* loss, double* errors) const {
  kernel_.losses(spectra_, axes_.by_lane, k, factors, loss, errors);
  for (Index lane = 0; unseen_loss_ > 0 && lane < spectra_.used; ++lane) loss[lane] += unseen_loss_;
}

void Scores::find_misses() {
  const Index width = spectra_.width;
  axes_.multiply({spectra_.predictors,
                  width,
                  spectra_.rank,
                  axes_.vectors,
                  {errors_.data(), width},
                  {misses_.data(), width}});
  for (Index j = 0; j < std::ssize(axes_.unseen); ++j) {
    for (double& miss : std::span(&misses_[j * width], width)) miss -= axes_.unseen[j];
  }
}

// The measures that rules and competitors share.
void Scores::add_measures(Index entrant, const double* loss) {
  const Index p = spectra_.predictors, width = spectra_.width, used = spectra_.used;
  double* const values = values_.data();
  if (measures_.ols) {
    count(entrant, slots_.ols, ols_.data(), loss);
    // By more than rounding, so that k = 0 does not beat itself.
    for (Index lane = 0; lane < used; ++lane) values[lane] = loss[lane] < (1 - 1e-11) * ols_[lane];
    for (Index lane = 0; lane < used; ++lane) values[lane] = std::isnan(ols_[lane]) ? kNaN : values[lane];
    count(entrant, slots_.beats, values, loss);
  }
  if (measures_.prediction) {
    std::fill_n(values, used, 0.0);
    for (Index c = 0; c < spectra_.rank; ++c) {
      const double *const lam = spectra_.lam + c * width, share = 1 / spectra_.rows[0];
      for (Index lane = 0; lane < used; ++lane)
        values[lane] += share * lam[lane] * square(errors_[c * width + lane]);
    }
    count(entrant, slots_.prediction, values, loss);
  }
  if (measures_.mae) {
    std::fill_n(values, used, 0.0);
    for (Index j = 0; j < p; ++j) {
      for (Index lane = 0; lane < used; ++lane) values[lane] += std::abs(misses_[j * width + lane]);
    }
    count(entrant, slots_.absolute, values, loss);
  }
  for (Index j = 0; measures_.bias && j < p; ++j)
    count(entrant, slots_.errors + j, &(bias_by_component_ ? errors_ : misses_)[j * width], loss);
  for (Index other = 0; measures_.gaps && other < entrant; ++other) {
    for (Index lane = 0; lane < used; ++lane) values[lane] = loss[lane] - losses_[other * width + lane];
    count(entrant, slots_.gaps + other, values, values);
  }
  if (const Index room = kept_.columns() - first_replication_; room > 0)
    std::copy_n(loss, std::min(used, room), kept_[entrant] + first_replication_);
}

void Scores::add_rules(const LaneSelector& selector) {
  if (measures_.ols) {
    std::ranges::fill(values_, 0.0);
    find_losses(values_.data(), nullptr, ols_.data(), nullptr);
  }
  parameters_.compute();
  const bool measures_more = slots_.per_entrant > 2 || measures_.median;
  for (Index rule = 0; rule < rules_; ++rule) {
    double* const loss = loss_of(rule);
    find_losses(selector.k(rule), selector.factors(rule), loss, errors_.empty() ? nullptr : errors_.data());
    count(rule, Slots::loss, loss, loss, selector.k(rule));
    if (!measures_more) continue;
    if (measures_.mae || (measures_.bias && !bias_by_component_)) find_misses();
    add_measures(rule, loss);
    add_parameters(rule, parameters_, rule);
    if (!tests_) continue;
    tests_->run(selector.k(rule), selector.factors(rule));
    add_tests(rule);
  }
}

void Scores::add_parameters(Index entrant, const FamilyParameters& parameters, Index rule) {
  for (Index which = 0; which < parameters.count(rule); ++which)
    count(entrant, slots_.parameters + which, parameters.values(rule, which), loss_of(entrant));
}

void Scores::add_tests(Index entrant) {
  for (Index figure = 0; figure < TTests::kFigures; ++figure)
    count(entrant, slots_.tests + figure, tests_->values(figure), loss_of(entrant));
}

void Scores::add_wald_tests(Index entrant, const Matrix& coef, const Matrix& variances, double dof) {
  tests_->run(coef, variances, dof);
  add_tests(entrant);
}

void Scores::find_losses(const Matrix& coef, double* loss) {
  const Index used = spectra_.used;
  std::fill_n(loss, used, 0.0);
  for (Index j = 0; j < spectra_.predictors; ++j) {
    double* const misses = &misses_[j * spectra_.width];
    const double* const estimates = coef[j];
    for (Index lane = 0; lane < used; ++lane)
      loss[lane] += square(misses[lane] = estimates[lane] - *axes_.beta.at(j, lane));
  }
  for (double& sum : std::span(loss, used)) sum = sum < kInfinity ? sum : kNaN;
}

void Scores::add_estimates(Index entrant, const Matrix& coef, const double* k) {
  const Index p = spectra_.predictors, width = spectra_.width;
  double* const loss = loss_of(entrant);
  find_losses(coef, loss);
  if (!errors_.empty())
    axes_.multiply(
        {spectra_.rank, width, p, axes_.transposed(), {misses_.data(), width}, {errors_.data(), width}});
  count(entrant, Slots::loss, loss, loss, k);
  add_measures(entrant, loss);
}

Buffer<Tally> Scores::finish() const {
  Buffer<Tally> totals;
  totals.reserve(tallies_.size());
  for (const LaneTally& lanes : tallies_) {
    const auto total = [](const double (&values)[kPadding]) {
      return std::accumulate(values, values + kPadding, 0.0);
    };
    const double count = total(lanes.count), sum = total(lanes.sum);
    totals.push_back(count == 0 ? Tally{}
                                : Tally{count, lanes.origin + sum / count,
                                        std::max(total(lanes.squares) - sum * sum / count, 0.0)});
  }
  return totals;
}

}  // namespace ridgekit
