// The root of a function of k, lane by lane.
#pragma once

#include "runtime/simd/vec.hpp"
#include "select/kernels.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

constexpr double kNearlyZero = 1e-300;  // safe to divide by, and to take the logarithm of

// Positive points, in order, between which a function changes sign, and its values there.
struct Bracket {
  Vec low, f_low, high, f_high;
};

// (u − v) / (|u| + |v|): the sign of u − v, on a scale that suits a secant.
inline Vec balance(Vec u, Vec v) { return (u - v) / max(abs(u) + abs(v), Vec(kNearlyZero)); }

// The secant method in log k, safeguarded by bisection, to a relative `tolerance`. It takes no logarithm:
// for nearby points, (a − b) / (a + b) is half of log(a / b). Each active lane stops by itself, so its
// result does not depend on the others.
template <class Function>
class Secant {
 public:
  Secant(Function f, const Bracket& bracket, Mask active, double tolerance)
      : x(bracket.high),
        f_(f),
        f_x_(bracket.f_high),
        previous_(bracket.low),
        f_previous_(bracket.f_low),
        low_(bracket.low),
        high_(bracket.high),
        rises_(f_x_ > f_previous_),
        active_(active),
        tolerance_(tolerance) {}

  // Moves x, and tells whether any lane must go on.
  RIDGEKIT_INLINE bool move(bool bisects) {
    constexpr double kWide = 12;  // beyond this ratio of its ends, a bracket is bisected
    const Vec rise = f_x_ * (x - previous_), run = (f_previous_ - f_x_) * (x + previous_);
    Vec next = x * ((run + rise) / (run - rise));
    const Mask secant = (next >= low_) & (next <= high_) & (high_ < kWide * low_) & ~Mask(bisects);
    if (any(active_ & ~secant)) next = select(secant, next, sqrt(low_) * sqrt(high_));
    active_ = active_ & (f_x_ != 0.0);
    // A secant errs by about the product of its distances from the two points that made it.
    const Vec inverse = 1.0 / x, distance = abs(next - x) * inverse;
    const Mask arrived = secant & (distance * (distance + abs(x - previous_) * inverse) <= tolerance_);
    previous_ = x, f_previous_ = f_x_;
    x = select(active_, next, x);
    active_ = active_ & ~arrived & (high_ - low_ > tolerance_ * low_);
    return any(active_);
  }

  RIDGEKIT_INLINE void evaluate() {
    f_x_ = f_(x);
    const Mask past = ~((f_x_ > 0.0) ^ rises_);
    low_ = select(past, low_, x);
    high_ = select(past, x, high_);
  }

  Vec x;

 private:
  Function f_;
  Vec f_x_, previous_, f_previous_, low_, high_;
  Mask rises_, active_;
  double tolerance_;
};

// Each step waits for the one before, so several roots take hardly longer than one.
template <class... Secants>
RIDGEKIT_INLINE inline void converge(Secants&... secants) {
  // A secant that converges needs about five steps. After kSecantSteps every other step bisects, and 52
  // bisections narrow 200 powers of ten to the least tolerance in use, 1e-13.
  constexpr int kSecantSteps = 16, kMaxSteps = kSecantSteps + 2 * 52;
  for (int step = 0; step < kMaxSteps; ++step) {
    if ((0 + ... + secants.move(step >= kSecantSteps && step % 2 == 0)) == 0) break;
    (secants.evaluate(), ...);
  }
}

template <class Function>
Vec find_root(Function f, const Bracket& bracket, Mask active, double tolerance) {
  Secant secant(f, bracket, active, tolerance);
  converge(secant);
  return secant.x;
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
