// Running sums of what a simulation measures.
#pragma once

#include <optional>

#include "select/lane_selector.hpp"
#include "select/parameters.hpp"
#include "simulation/t_tests.hpp"

namespace ridgekit {

struct Tally {
  double count = 0, mean = 0;
  double squares = 0;  // about the mean

  void operator+=(const Tally& other);
  double sd() const;
};

// Rules, and the program that computes their formulas.
struct CompiledRules {
  explicit CompiledRules(std::vector<Choice> rules)
      : choices(std::move(rules)), program(compile_together(choices)) {}

  std::vector<Choice> choices;
  Program program;
};

// What all of a simulation's scores share. The entrants are the rules, and then the competitors.
struct Scoring {
  Scoring(std::span<const Choice> rules, const Experiment& experiment);

  std::span<const Choice> rules;
  const Experiment& experiment;
  Index entrants;
  Index kept_losses;  // per entrant and scenario, for the median
  std::optional<CriticalValues> critical;
};

// Where each of an entrant's tallies is. Those of measures that were not asked for are not there.
struct Slots {
  Slots(const Scoring& scoring, Index p);

  static constexpr Index loss = 0, k = 1;
  Index ols, beats, prediction, absolute;
  Index no_maximum;  // only the first entrant's is used
  Index tests;       // one per TTests::Figure
  Index errors;      // one per coefficient
  Index gaps;        // one per entrant
  Index parameters;  // as many as any family has
  Index per_entrant;
};

// One chunk of replications. A replication whose loss is NaN is undefined, and counts in no tally.
class Scores {
 public:
  // `rules` are those that the selector runs. The losses for the median go to `kept`, a row per entrant.
  Scores(const Scoring& scoring, std::span<const Choice> rules, const Spectra& spectra, Matrix& kept);

  void set(const Axes& axes);  // after the design has changed
  // A block of replications. Its entrants follow, in order.
  void begin_block(Index first_replication) { first_replication_ = first_replication, ++blocks_; }
  void add_rules(const LaneSelector& selector);

  // The other entrants come as coefficients, a column per replication. What else one has must follow at once.
  void add_estimates(Index entrant, const Matrix& coef, const double* k = nullptr);
  void add_parameters(Index entrant, const FamilyParameters& parameters, Index rule);
  void add_wald_tests(Index entrant, const Matrix& coef, const Matrix& variances, double dof);
  // Where there is no least squares, the entrants are measured against this estimate.
  void stand_in_for_ols(const Matrix& coef) { find_losses(coef, ols_.data()); }
  void add_missing_maxima(auto is_missing) {
    for (Index lane = 0; lane < spectra_.used; ++lane) values_[lane] = is_missing(lane);
    count(0, slots_.no_maximum, values_.data(), values_.data());
  }

  Buffer<Tally> finish() const;

 private:
  double* loss_of(Index entrant) { return &losses_[measures_.gaps ? entrant * spectra_.width : 0]; }
  void find_losses(const double* k, const double* factors, double* loss, double* errors) const;
  void find_losses(const Matrix& coef, double* loss);
  void find_misses();
  void add_tests(Index entrant);
  void count(Index entrant, Index slot, const double* values, const double* defined,
             const double* next_slot = nullptr);
  void add_measures(Index entrant, const double* loss);

  const SimulationKernels& kernel_ = simulation_kernels();
  const Measures& measures_;
  Index rules_;
  const Spectra& spectra_;
  Matrix& kept_;
  Slots slots_;
  FamilyParameters parameters_;
  std::optional<TTests> tests_;
  // The bias is tallied along the eigenvectors, if they are the same in every draw and span all of β.
  bool bias_by_component_;
  Axes axes_ = {};
  double unseen_loss_ = 0;
  Index first_replication_ = 0, blocks_ = 0;
  Buffer<LaneTally> tallies_;
  Vector losses_, ols_, values_;
  Vector errors_, misses_;  // E'(β̂ − β) and β̂ − β, laid out like the spectra
};

}  // namespace ridgekit
