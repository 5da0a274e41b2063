// The fixed part of a replication: X, its spectrum, the true coefficients and the error law.
#pragma once

#include "model/projection.hpp"
#include "ridgekit/simulate.hpp"
#include "simulation/axes.hpp"
#include "simulation/error_law.hpp"

namespace ridgekit {

// Separate Philox streams under one key.
enum Stream : std::uint32_t {
  kDesignStream,
  kBetaStream,
  kErrorStream,
  kChiSquareStream,
  kResidualStream,
  kOutlierStream,
  kBartlettStream
};

// Folds a value into a Philox key.
std::uint64_t mix_key(std::uint64_t key, std::uint64_t value);
std::uint64_t design_key(const Scenario& scenario, const Experiment& experiment);

// Of the centred X.
inline Index rank_of(const Scenario& scenario) { return std::min(scenario.p, scenario.n - 1); }
// Whether least squares is unique and leaves residual degrees of freedom.
inline bool has_ols(const Scenario& scenario) { return scenario.n >= scenario.p + 2; }

void check_scenario(const Scenario& scenario, const Experiment& experiment);

// U with U'U the predictors' covariance; empty where X is given.
Matrix covariance_factor(const Scenario& scenario, const Experiment& experiment);

struct Setting {
  Basis basis;
  Spectrum spectrum;
  Vector beta;
  Vector truth;   // α = E'β
  Vector unseen;  // β − Eα, the part of β in X's null space; empty if there is none
  Vector noise;   // the variance of α̂ per unit of σ²
  Matrix rows;    // [u, 1/√n], if wanted
  Matrix z;       // for competitors and families
  Vector row_sd;  // for heteroscedastic errors

  Axes axes() const;
};

// A column of p for each lane, unless β is an eigenvector.
Vector draw_betas(const Experiment& experiment, Index p, const Draws& draws);

// Of this X. A random β is that of the first of `betas`.
Setting setting_of(const Table& x, const Scenario& scenario, const Experiment& experiment,
                   const ErrorLaw& errors, const Draws& betas, bool with_rows);
// `key` picks X, and a random β.
Setting draw_setting(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors,
                     const Matrix& factor, std::uint64_t key, bool with_rows);

}  // namespace ridgekit
