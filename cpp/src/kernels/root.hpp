#pragma once

#include "kernels/simd.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Points between which a function changes sign, and its values there.
struct Bracket {
  Vec a, f_a, b, f_b;
};

// (u − v) / (|u| + |v|): the sign of u − v, on a scale that suits a secant.
inline Vec balance(Vec u, Vec v) { return (u - v) / max(abs(u) + abs(v), Vec(1e-300)); }

// The Anderson–Björck false position, with bisection once it dawdles. Each active lane stops by
// itself, so its result does not depend on the others.
template <class Function>
Vec find_root(Function f, Bracket bracket, Mask active, double tolerance) {
  constexpr int kSecantSteps = 12, kMaxSteps = 120;
  auto& [a, f_a, b, f_b] = bracket;
  for (int step = 0; step < kMaxSteps; ++step) {
    const bool bisects = step >= kSecantSteps && step % 2 == 0;
    const Vec x = bisects ? 0.5 * (a + b) : b - f_b * (b - a) / (f_b - f_a);
    const Vec previous = b;
    active = active & (f_b != 0.0);
    b = select(active, x, b);
    active = active & (abs(x - previous) > tolerance);
    if (!any(active)) break;
    const Vec f_x = f(b), damping = 1.0 - f_x / f_b;
    const Mask crossed = (f_x > 0.0) ^ (f_b > 0.0);
    a = select(crossed, previous, a);
    f_a = select(crossed, f_b, f_a * select(damping > 0.01, damping, Vec(0.5)));
    f_b = f_x;
  }
  return b;
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
