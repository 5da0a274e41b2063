// The inner loops of a simulation, which simd/ defines.
#pragma once

#include <cstdint>

#include "linalg/kernels.hpp"
#include "model/spectra.hpp"
#include "ridgekit/glm.hpp"
#include "runtime/dispatch.hpp"

namespace ridgekit {

// Philox counters: replication first + i, for lane i, of one stream under one key.
struct Draws {
  std::uint64_t key;
  std::uint32_t stream;
  std::uint64_t first;
  Index width;
};

enum class Law { normal, laplace, t, gamma, contaminated };

// Sums of values less a common origin, kept per lane of a vector. NaN is left out.
struct LaneTally {
  alignas(64) double count[kPadding], sum[kPadding], squares[kPadding];
  double origin;
};

// A vector of maximum-likelihood fits, as a LaneDesign holds them: the intercept comes last.
struct LaneMaxima {
  Index predictors;
  const double *hessian, *point;
  const double* found;  // 0 for a lane that has none
};

// Bartlett's triangles for a block of replications, as WishartDesigns holds them.
struct Bartlett {
  Index predictors;
  const double *squares, *normals;
  Strided<const double> factor;  // U
  Scale scale;
  double free_rows;
};

struct SimulationKernels {
  void (*philox)(std::uint64_t key, const std::uint32_t counter[4], std::uint32_t out[4]);
  // Fills count × width values of mean 0 and, where it exists, variance 1.
  void (*draw)(Law law, const double parameters[2], const Draws& draws, Index count, double* out);
  void (*draw_chi_square)(double dof, const Draws& draws, double* out);
  // Turns `wanted` of each lane's `count` values, at random places, into factor · value + shift.
  void (*plant_outliers)(const Draws& draws, Index count, Index wanted, double factor, double shift,
                         double* values);
  // α̂ = α + sd · normals, and λα̂. Where each lane has its own design `sd` is null, and the noise gives it.
  void (*estimate)(const Spectra& spectra, const double* sd, const double* normals, double* alpha,
                   double* moments);
  // ‖f α̂ − α‖² per lane, NaN where the rule is undefined; f comes from `factors`, or else from k.
  // `errors`, if there, gets f α̂ − α.
  void (*losses)(const Spectra& spectra, bool by_lane, const double* k, const double* factors, double* loss,
                 double* errors);
  // Adds one or two series, each to its own tally, where `defined` is not NaN.
  void (*tally)(const double* values, const double* more, const double* defined, Index used,
                LaneTally* tallies);

  // A row of `out` for each mean: 0 or 1, or Poisson counts.
  void (*draw_counts)(Family family, const Draws& draws, const double* means, Index rows,
                      Strided<double> out);
  // C = AB, where each column has its own A: the entries of `a` are runs with a number per column.
  void (*multiply_by_lane)(const Product& product);
  // These two write λ, and E with entry (j, c) at [(j p + c) width + lane]. The first does without E if
  // `vectors` is null. False if they did not converge. work: (2p + 3) p vectors.
  bool (*decompose_wishart)(const Bartlett& triangles, Index width, double* lam, double* vectors,
                            double* work);
  bool (*decompose_maxima)(const LaneMaxima& maxima, Index width, double* lam, double* alpha, double* vectors,
                           double* work);
  // β̂ = E f α̂, where f comes from `factors`, or else from k. `variances`, if there, gets s² Σ_c E²_jc f²_c /
  // λ_c. work: 2p vectors.
  void (*step_from_maxima)(const Spectra& spectra, const double* vectors, const double* k,
                           const double* factors, Strided<double> coef, Strided<double> variances,
                           double* work);
};

inline const SimulationKernels& simulation_kernels() { return kernels<SimulationKernels>(); }

}  // namespace ridgekit
