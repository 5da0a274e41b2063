// Monte Carlo comparison of rules.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "ridgekit/choice.hpp"
#include "ridgekit/data.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

// The most numbers, n × p, that a scenario's X may hold.
inline constexpr Index kMaxDesignSize = 200'000'000;

struct Scenario {
  Index n;
  Index p;
  double rho = 0;
  double sigma2 = 1;
};

enum class Design { equicorrelated, mcdonald_galarneau, ar1, covariance, given };
enum class Direction { top, bottom, equal, random, given };

// What to measure beyond EMSE and the mean of k. What is not asked for costs nothing.
struct Measures {
  bool bias = false;
  bool ols = false;
  bool prediction = false;
  bool sd_k = false;
  bool gaps = false;
};

struct Experiment {
  Index replications = 5000;  // 0 only checks the arguments
  std::uint64_t seed = 0;
  Scale scale = Scale::sd;
  Design design = Design::equicorrelated;
  Table matrix = {};    // the covariance, or X itself
  bool redraw = false;  // a new X for each replication
  Direction direction = Direction::top;
  std::span<const double> beta = {};  // on the scaled predictors, for Direction::given
  // normal, laplace, t(dof), skewed(shape), contaminated(share, factor), heteroscedastic or ar1(phi).
  std::string errors = "normal";
  Measures measures = {};
  Execution execution = {};
  // Told on the calling thread how many more replications have finished.
  std::function<void(Index)> progress = {};
};

// One rule in one scenario, over the replications in which it is defined.
struct Outcome {
  double emse, emse_se, mean_k;
  double undefined;  // a count
  double bias2, variance;
  double ratio_to_ols, beats_ols;
  double prediction_error;
  double sd_k;
  double gap, gap_se;  // paired, to the rule of least EMSE that is not a baseline
};

// Scenario by scenario, a result per rule. The bits depend on the seed, the scenario and the SIMD
// level, but not on the threads or on which other scenarios and rules are there.
Buffer<Outcome> simulate(std::span<const Scenario> scenarios, std::span<const Choice> rules,
                         const Experiment& experiment = {});

// The scenario's fixed X, before it is centred and scaled.
Matrix draw_design(const Scenario& scenario, const Experiment& experiment = {});

}  // namespace ridgekit
