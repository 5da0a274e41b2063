// What a careful programmer would write with Eigen in place of ridgekit: the same model (an intercept,
// predictors at unit sd), with no heap allocation, no input checks and no fallback for ill conditioning.
#pragma once

#include <array>

inline constexpr int kRows = ROWS;
inline constexpr int kColumns = COLUMNS;

struct Sample {
  std::array<double, kRows * kColumns> x;  // row-major
  std::array<double, kRows> y;
};

struct Estimate {
  double k;
  double intercept;
  std::array<double, kColumns> coef;
};

struct HandWritten {
  Estimate (*given)(const Sample& sample, double k);
  Estimate (*hkb)(const Sample& sample);
  Estimate (*kibria_gm)(const Sample& sample);
  Estimate (*automatic)(const Sample& sample);
};

extern const HandWritten kSizedAtRunTime;      // as ridgekit is
extern const HandWritten kSizedAtCompileTime;  // this shape and nothing else
