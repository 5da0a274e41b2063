// Data for the tests, and the checks that they share.
#pragma once

#include <doctest/doctest.h>

#include <limits>
#include <ridgekit/ridgekit.hpp>
#include <vector>

namespace ridgekit::testing {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr const char* kHkb = "p * s2 / sum(alpha**2)";
inline constexpr Scale kScales[] = {Scale::sd, Scale::correlation, Scale::none};
// More than a small machine has, so that work is shared unevenly.
inline constexpr Execution kThreeThreads = {.threads = 3};

// Row-major, in blocks of the exact size, so that AddressSanitizer sees a read past the end.
struct Sample {
  Index n, p, targets;
  std::vector<double> x, y;
  std::vector<double> weights = {};

  double& at(Index row, Index column) { return x[row * p + column]; }
  double at(Index row, Index column) const { return x[row * p + column]; }
  double weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
  Data data() const;
  // The rows that keep(row) is true for.
  Sample where(const std::function<bool(Index)>& keep) const;
  Sample rows(Index first, Index last) const;
};

struct Recipe {
  Index targets = 1;
  bool weighted = false;
  double rho = 0.5;
  double noise = 1;
};

// Equicorrelated predictors with unequal means and spreads, and responses that are linear in them.
Sample draw(Index n, Index p, const Recipe& recipe = {});

// The Portland cement data of Woods, Steinour and Starke (1932), by way of Hald (1952).
Sample hald();

// Equal to within tolerance × (|expected| + 1).
doctest::Approx near(long double expected, double tolerance = 1e-9);

// The status that `work` throws, or ok.
Status status_of(const std::function<void()>& work);

}  // namespace ridgekit::testing
