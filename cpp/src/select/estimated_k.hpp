// k for the iterative route, which has no decomposition.
#pragma once

#include "reduce/conjugate_gradients.hpp"

namespace ridgekit {

// Whether the method needs no more than an estimated spectrum gives.
bool can_estimate(const Choice& choice);

struct EstimatedK {
  Vector k;            // per target, and above 0
  Vector lam, counts;  // as in an estimated Spectrum
  Vector unexplained;  // per target, the RSS that the estimate expects at k = 0
};

// Also counts the basis's distinct rows, where they are wide.
EstimatedK estimate_k(const Choice& choice, SparseOperator& z, bool shared_k, const Report& report);

}  // namespace ridgekit
