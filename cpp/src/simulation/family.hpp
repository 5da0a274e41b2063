// What logistic, Poisson and Huber ridge add to a simulation: their responses, and their rules' estimates.
#pragma once

#include "simulation/glm_block.hpp"
#include "simulation/scores.hpp"

namespace ridgekit {

// Whether y is drawn as 0 or 1 or as a count, and not as Zβ + ε.
inline bool draws_counts(const Experiment& experiment) {
  return experiment.family == Family::binomial || experiment.family == Family::poisson;
}

// Refuses what cannot apply to the experiment's family, or needs another.
void check_family(std::span<const Scenario> scenarios, std::span<const Choice> rules,
                  const Experiment& experiment);

class CountSampler {
 public:
  CountSampler(const Scenario& scenario, Family family, std::uint64_t key, Index width)
      : scenario_(scenario), family_(family), key_(key), drawn_(scenario.n, width) {}

  void set(const Setting& setting);
  Matrix draw(Index first_replication, Index count);  // a row of y for each

 private:
  const Scenario& scenario_;
  Family family_;
  std::uint64_t key_;
  Vector means_;
  Matrix drawn_;
};

// The rules as a LaneSelector is to see them: a criterion that searches over fits gives way to a number.
std::vector<Choice> without_searches(std::span<const Choice> rules, Family family);

// One maximum-likelihood fit and one eigendecomposition per replication serve all the rules.
class FamilyRules {
 public:
  // `on_maximum` is without_searches() of the experiment's rules that are not Gaussian. The arguments must
  // outlive this.
  FamilyRules(const Scenario& scenario, const Scoring& scoring, const CompiledRules& on_maximum, Index width);

  void set(const Setting& setting);
  // `y` has a row per replication.
  void score(const Matrix& y, Scores& scores);
  bool counts(Index lane) const { return block_.counts(lane); }

 private:
  void select();
  void set_truth();
  void step(const double* factors);
  void find_k(Index rule);

  const Experiment& experiment_;
  std::span<const Choice> rules_;
  GlmBlock block_;
  Spectra& spectra_;
  LaneSelector selector_;
  FamilyParameters parameters_;
  const Setting* setting_ = nullptr;
  double test_dof_;
  Vector loadings_, truth_;  // each is empty unless a rule reads it
  Vector k_, work_;
  Matrix coef_, variances_;  // a column per replication. The variances are there only for tests
};

}  // namespace ridgekit
