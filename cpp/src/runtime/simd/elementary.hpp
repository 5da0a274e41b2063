// Logarithms and exponentials, good to about two units in the last place. xsimd's take twice as
// long, mostly for special values, so they serve only the lanes that hold such.
#pragma once

#include "runtime/simd/vec.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

using Words = xsimd::batch<std::uint64_t>;

// Horner's rule on the even and the odd powers apart, which halves the chain of dependence.
template <std::size_t Count>
RIDGEKIT_INLINE inline Vec polynomial(Vec x, const double (&descending)[Count]) {
  const Vec x2 = x * x;
  Vec sums[2] = {descending[0], descending[1]};
  RIDGEKIT_UNROLL(16)
  for (std::size_t i = 2; i < Count; ++i) sums[i % 2] = fma(sums[i % 2], x2, Vec(descending[i]));
  return fma(sums[Count % 2], x, sums[1 - Count % 2]);
}

// For positive normal numbers only. With x = 2ᵉm and m near 1, log m = 2 artanh((m − 1) / (m + 1)).
RIDGEKIT_INLINE inline Vec positive_log(Vec x) {
  static constexpr double kSeries[] = {2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                       2. / 9,  2. / 7,  2. / 5,  2. / 3,  2};
  const Words bits = xsimd::bitwise_cast<std::uint64_t>(x);
  const Words exponent =
      (bits + Words(0x3FF0000000000000 - 0x3FE6A09E667F3BCD)) >> 52;  // biased; splits at √½
  const Vec m = xsimd::bitwise_cast<double>(bits - ((exponent - Words(1023)) << 52));
  const Vec e = xsimd::bitwise_cast<double>(exponent | Words(0x4330000000000000)) - (0x1p52 + 1023);
  const Vec ratio = (m - 1.0) / (m + 1.0);
  return fma(e, Vec(0.693147180559945309417), ratio * polynomial(ratio * ratio, kSeries));
}

[[maybe_unused]] RIDGEKIT_COLD Vec any_log(Vec x) { return xsimd::log(x); }
[[maybe_unused]] RIDGEKIT_COLD Vec any_exp(Vec x) { return xsimd::exp(x); }

RIDGEKIT_INLINE inline Vec logarithm(Vec x) {
  const Mask ordinary = (x >= 0x1p-1022) & (x < kInfinity);
  const Vec result = positive_log(x);
  return all(ordinary) ? result : select(ordinary, result, any_log(x));
}

// For |x| < 700 only. With x = n log 2 + r, the Taylor series of exp r, times 2ⁿ.
RIDGEKIT_INLINE inline Vec moderate_exp(Vec x) {
  static constexpr double kSeries[] = {
      1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
      1. / 720,        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1,          1};
  constexpr double kRounder = 0x1.8p52, kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;
  const Vec shifted = fma(x, Vec(1.44269504088896340736), Vec(kRounder)), n = shifted - kRounder;
  const Vec r = fnma(n, Vec(kLog2Low), fnma(n, Vec(kLog2High), x));
  const Words power = (xsimd::bitwise_cast<std::uint64_t>(shifted) + Words(1023)) << 52;
  return polynomial(r, kSeries) * xsimd::bitwise_cast<double>(power);
}

RIDGEKIT_INLINE inline Vec exponential(Vec x) {
  const Vec result = moderate_exp(x);
  const Mask ordinary = abs(x) < 700.0;
  return all(ordinary) ? result : select(ordinary, result, any_exp(x));
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
