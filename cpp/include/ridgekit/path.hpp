// Many estimates for one target from one decomposition: along k, or by rule.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ridgekit/inference.hpp"

namespace ridgekit {

struct Path {
  Model model;  // an estimate per k
  Vector aicc, gcv, reml, loo;
};

// With no `ks`: 0, and a hundred values on a log scale that the spectrum sets.
Path path(const Data& data, std::span<const double> ks = {}, const FitOptions& options = {});

struct Comparison {
  Model model;                         // an estimate per rule; NaN where it is undefined
  std::vector<std::string> undefined;  // the reason, or empty
  Vector abs_shrinkage, rel_shrinkage;
  Vector loo_mse, coverage;  // from rows only; coverage in percent
};

// `quantile` maps degrees of freedom to the prediction interval's t; without it there is no coverage.
Comparison compare(const Data& data, std::span<const Choice> rules, const FitOptions& options = {},
                   const std::function<double(double)>& quantile = {});
Comparison compare(const Moments& moments, std::span<const Choice> rules, const FitOptions& options = {});

}  // namespace ridgekit
