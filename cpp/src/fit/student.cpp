#include "fit/student.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace ridgekit {
namespace {

// 1 / B(a, 1/2) = Gamma(a + 1/2) / (Gamma(a) sqrt(pi)). Before Gamma overflows, Stirling's series takes over.
double inverse_beta_with_half(double a) {
  if (a < 100) return std::tgamma(a + 0.5) / std::tgamma(a) * std::numbers::inv_sqrtpi;
  const double r = 1 / (a * a);
  return std::sqrt(a) * std::exp((-1.0 / 8 + (1.0 / 192 - r / 640) * r) / a) * std::numbers::inv_sqrtpi;
}

// The incomplete beta function I_x(a, b), over x^a (1 - x)^b / B(a, b). It is a hypergeometric series
// whose terms are all positive, and in the end fall by the factor x.
double incomplete_beta_series(double a, double b, double x) {
  double sum = 0;
  for (double n = 0, term = 1 / a; sum + term > sum; ++n) {
    sum += term;
    term *= x * (a + b + n) / (a + 1 + n);
  }
  return sum;
}

}  // namespace

// P(|T| <= t) = I_x(1/2, dof / 2) at x = t^2 / (dof + t^2). It is concave in t, so Newton's method rises
// from 0 to the root and never passes it.
double critical_t(double dof, double level) {
  if (!(dof > 0)) return std::numeric_limits<double>::quiet_NaN();
  // The rounding of the probability, whose exponent and series have up to a few hundred steps.
  const double tolerance = 256 * std::numeric_limits<double>::epsilon() * level;
  const double half = dof / 2, at_zero = inverse_beta_with_half(half) / std::sqrt(dof);
  for (double t = 0;;) {
    const double ratio = t * t / dof;
    if (std::isinf(ratio)) return ratio;
    // The density times 1 + ratio, which underflows much later than the density.
    const double height = at_zero * std::exp(-half * std::log1p(ratio)) * std::sqrt(1 + ratio);
    const double front = height * (t / (1 + ratio));
    const double inside = ratio < 1 ? front * incomplete_beta_series(0.5, half, ratio / (1 + ratio))
                                    : 1 - front * incomplete_beta_series(half, 0.5, 1 / (1 + ratio));
    if (!(level - inside > tolerance)) return t;
    t += (level - inside) / (2 * height) * (1 + ratio);
  }
}

}  // namespace ridgekit
