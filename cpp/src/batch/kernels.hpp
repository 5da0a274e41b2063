// The inner loops of a batch, which simd/ defines. Each array entry below is a vector, with a problem per
// lane.
#pragma once

#include "linalg/kernels.hpp"
#include "model/spectra.hpp"
#include "ridgekit/choice.hpp"

namespace ridgekit {

// The rows of small problems: X, and then y.
struct LaneRows {
  Index rows, predictors;
  bool intercept;
  Strided<double> x;
  const char *upcoming_x, *upcoming_y;  // fetched meanwhile, as by a Product
  const double* weights = nullptr;      // only for leave_one_out_lanes; 0 for a row that a lane lacks
};

// Small problems with one target: a Basis and a Gram for each lane.
struct LaneProblems {
  Index predictors;
  Scale scale;
  bool intercept;
  const double* stretches;  // not vectors: for each predictor, 1 / √f, which is infinite if it is unpenalised
  // The upper triangle of [X, 1, y]'[X, 1, y] less `shift`, in a square. It becomes Z₁'Z₁, with Z₁'y in the
  // last column.
  double* products;
  const double* shift;  // predictors + 1, as are the next three
  double *centre, *remainder, *norm;
  double* length;
  const double* rows;
  double* rss;
  double* sums;    // as in Spectra, or null
  double* excess;  // the error bound over what is allowed: above 1 where cross-products will not do
  double* work;    // 2 × (predictors + 2) × (predictors + 1 + kProbes)
};

inline constexpr Index kMostWindows = 32;  // in one call of window_sums
inline constexpr Index kRowsTogether = 4;  // in leave_one_out_lanes

// The rows that a run of windows adds to its core: `older` rows, and then the newer ones. Window t has those
// from starts[t] up to stops[t].
struct ExtraRows {
  const double* block;
  Index columns, stride;
  Index older, windows;
  const Index *starts, *stops;
};

struct BatchKernels {
  // sums[t] = core + the cross-products of window t's extra rows. Each sum takes columns + 1 rows, so that
  // they do not all fall in the same cache sets.
  void (*window_sums)(const ExtraRows& extra, const double* core, double* sums);
  // Copies row i of the block to places[i].
  void (*scatter_rows)(const double* block, Index stride, Index rows, Index columns, double* const* places);
  // The `shift` and `products` of LaneProblems. With an intercept, the rows are centred in place.
  void (*sum_lanes)(const LaneRows& rows, double* shift, double* products);
  // From `products` to the basis, the normal equations, their RSS and their error bound.
  void (*reduce_lanes)(const LaneProblems& problems);
  // Projects the unpenalised columns out of the others, and writes those ones' `products` and `length`.
  void (*project_lanes)(const LaneProblems& problems, const LaneProblems& penalized);
  // carried: predictors × (1 + predictors) with vectors, and predictors × 1 without.
  bool (*decompose_lanes)(const LaneProblems& problems, bool vectors, double* lam, double* alpha,
                          double* carried);
  // After decompose_lanes with vectors, for rows less `shift`. A lane that needs more care gets an infinite
  // `excess`. work: predictors + 2 for each row, in whole kRowsTogether.
  void (*leave_one_out_lanes)(const LaneProblems& problems, const Spectra& spectra, const LaneRows& rows,
                              double* work, double* k);
  // Solves with k or, if there are factors, shrinks α̂. coef: the slopes, then the intercept.
  void (*solve_lanes)(const LaneProblems& problems, const double* k, const double* factors,
                      const double* alpha, const double* carried, double* coef);
  // After solve_lanes with k. figures: each slope's standard error, then edf and R².
  void (*assess_lanes)(const LaneProblems& problems, const double* k, double* figures);
};

inline const BatchKernels& batch_kernels() { return kernels<BatchKernels>(); }

}  // namespace ridgekit
