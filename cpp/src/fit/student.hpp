// Student's t distribution, for the coverage of prediction intervals.
#pragma once

namespace ridgekit {

// The t for which P(|T| <= t) = level, with 0 < level < 1. The degrees of freedom need not be whole.
// NaN unless they are positive, and infinite where t^2 would overflow.
double critical_t(double dof, double level);

}  // namespace ridgekit
