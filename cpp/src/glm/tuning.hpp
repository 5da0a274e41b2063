// Choosing k by a criterion: approximate leave-one-out, Laplace's approximation to REML, or refitted folds.
#pragma once

#include "glm/newton.hpp"
#include "glm/search.hpp"

namespace ridgekit {

// Whether the method searches over fits. Any other but a given k is a rule on the maximum-likelihood fit.
// Refuses those that are only for a Gaussian y.
bool is_tuned(const Choice& choice, Family family);

// The weighted mean loss of each problem's rows, each predicted from the others, at Newton's latest minimum.
// `leaving`, unless it is empty, holds for each row the weight that leaves with it, as a multiple of its own.
struct HeldOut {
  PerLane<> error, fitted;
};
HeldOut leave_one_out(const Newton& newton, const Vector& leaving = {});

// The range in which k is sought.
struct KRange {
  double start, least, most;
};
KRange k_range(const Newton& newton, Index lane, Method method);
// Whether a binomial fit has all but separated its rows, so that a smaller k would only make it surer.
bool is_saturated(const Newton& newton, Index lane);

struct Tuned {
  PerLane<> k;      // NaN if no k gave a fit, and Newton's status then says why
  PerLane<> value;  // of the criterion
};
// For auto, loo and reml, in the lanes that are `wanted`.
Tuned tune(Newton& newton, Method method, const PerLane<bool>& wanted, const Vector& leaving = {});
// For a single problem. The folds name rows of the table, of which `data` selects those that Newton has.
// With `shares`, a fold tests that share of each row's weight, and trains on the rest.
Tuned tune_by_folds(Newton& newton, const Data& data, std::span<const Fold> folds,
                    std::span<const Vector> shares = {});

}  // namespace ridgekit
