// What a careful programmer would write with Eigen in place of ridgekit: the same model (an intercept,
// predictors at unit sd), with no heap allocation, no input checks and no fallback for ill conditioning.
#pragma once

#include <array>

template <int Rows, int Columns>
struct Shape {
  static constexpr int kRows = Rows, kColumns = Columns;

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

  static HandWritten sized_at_run_time();      // as ridgekit is
  static HandWritten sized_at_compile_time();  // this shape and nothing else
};

using Smaller = Shape<30, 4>;
using Larger = Shape<50, 8>;
