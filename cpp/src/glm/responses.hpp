// y, its weights and its offsets, with the η of the fit so far. They are O(n), and all that a fit keeps by
// row.
#pragma once

#include <algorithm>
#include <array>

#include "glm/kernels.hpp"

namespace ridgekit {

// The code of this folder fits `width` problems side by side: one, or one per SIMD lane. Arrays hold entry i
// of each problem together, so that of problem `lane` is at i · width + lane.
template <class T = double>
using PerLane = std::array<T, kPadding>;

inline PerLane<> in_every_lane(double value) {
  PerLane<> values;
  values.fill(value);
  return values;
}

// Adds the sums of further rows.
inline void merge(MoveSums& sum, const MoveSums& more) {
  for (Index lane = 0; lane < kPadding; ++lane) {
    sum.deviance[lane] += more.deviance[lane];
    sum.largest[lane] = std::max(sum.largest[lane], more.largest[lane]);
    sum.contrary[lane] = std::max(sum.contrary[lane], more.contrary[lane]);
  }
}

struct GlmResponses {
  // Room for this many rows of each problem. Rows that are not read have no weight.
  GlmResponses(const Glm& glm, bool intercept, Index rows, Index width);

  // Reads the selected rows, which must all have weight. Throws BadValue, or bad_response.
  void read(Index lane, const Data& data, const Table& offsets);
  // Once every lane has its y and weights: finds the fit that has no slopes.
  void prepare();

  // Sets `saturated`, which prepare() does unless it would be all 0.
  void saturate();

  // The entries from `first` on, to the end of their last vector.
  ResponseRun run(Index first, Index count) const;
  ResponseRun run() const { return run(0, std::ssize(y)); }
  // One problem's part of a kernel's sums.
  double sum(const double (&by_lane)[kPadding], Index lane) const;
  double largest(const double (&by_lane)[kPadding], Index lane) const;

  // Of η as it stands. See GlmKernels::losses.
  LossSums losses(const double* leverages = nullptr) const;
  Vector curvatures() const;

  // The median of √w |y − η|, as an estimate of the normal's σ.
  double residual_scale(Index lane) const;
  void set_huber(Index lane, double scale, double damping);
  double huber_scale(Index lane) const;

  Family family;
  bool intercept;
  Index rows, width;
  Vector y, weights, offset, saturated, eta;

  PerLane<bool> has_shares = {};  // a binomial y that is not all 0 and 1
  PerLane<> present = {};         // n
  PerLane<> weight = {};          // Σw
  PerLane<> least_weight = {};    // of the rows that were read
  PerLane<> start = {};           // the intercept of the fit that has no slopes
  PerLane<> null_curvature = {};  // Σ wW there
  // Huber's y has had its offset and its median `shift` taken off. Its η is in units of y, and not of
  // order 1.
  PerLane<> shift = {}, unit = in_every_lane(1);

 private:
  void centre_robustly(Index lane);
  void fit_intercepts();

  PerLane<> threshold_ = {}, damping_ = {};
};

}  // namespace ridgekit
