// The inner loops of centring and scaling, which simd/ defines.
#pragma once

#include "linalg/kernels.hpp"
#include "model/columns.hpp"

namespace ridgekit {

// Per column of [X, y], each part padded with zeros: its sum, and the factor that scales it.
struct Standardizing {
  const double *total, *inverse;
  const double* share;  // 1 / Σw with an intercept, and 0 without
};

// At least kPadding rows without weights. X's lie together, with nothing between them, as do y's.
struct SmallRows {
  const double *x, *y;
  Index rows, predictors;
  bool intercept;
};

// The parts of a Basis and of a Gram that such rows give. The matrices' rows are kPadding apart.
struct SmallGram {
  double *centre, *remainder, *norm;
  double *system, *right;
};

struct ReduceKernels {
  // Centres and weights `count` values. Then reflects the intercept's `direction` onto the last of them, and
  // zeroes that. With no direction it only weights them.
  CentredColumn<double> (*centre_and_reflect)(double* values, Index count, const double* roots,
                                              const double* direction);
  // Centres and scales `count` rows of cross-products, from `first` on.
  void (*standardize)(const System<const double>& sums, const Standardizing& columns, Index first,
                      Index count, const System<double>& out);
  // Sums, centres and scales, for at most kMostFixedOrder predictors. Returns the most by which centring
  // shrank a sum of squares, or infinity if a column is constant or out of range.
  double (*small_gram)(const SmallRows& rows, const SmallGram& out);
};

inline const ReduceKernels& reduce_kernels() { return kernels<ReduceKernels>(); }

}  // namespace ridgekit
