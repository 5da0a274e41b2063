// One system of a few rows, whose order is known at compile time, so that it stays in registers.
//
// Each pivot waits for the one before, and at this size that wait is all the time. So this is Cholesky's
// method without roots, A = U'DU with a unit diagonal in U, where the wait is one division.
#pragma once

#include "linalg/simd/shapes.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// The right-hand sides share a row's lanes: the target, and then the probes.
struct ProbeRows {
  constexpr ProbeRows() {
    for (Index i = 0; i < kMostFixedOrder; ++i) {
      for (Index j = 0; j < kProbes; ++j) rows[i][1 + j] = probe(i, j);
    }
  }
  double rows[kMostFixedOrder][kPadding] = {};
};
constexpr ProbeRows kProbeRows;

template <Index Order>
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE void solve_at_order(const SmallSystem& system, double* solution,
                                                       SolutionSquares& squares) {
  constexpr Index kSides = ceil_divide(1 + kProbes, kLanes);
  const auto each_side = [](auto work) { unrolled<kSides>(work); };
  const auto from = [](Index first, auto work) {
    unrolled<Order>([&](Index i) {
      if (i >= first) work(i);
    });
  };
  double a[Order][Order], least_pivot = kInfinity;
  Vec x[Order][kSides], halfway[kSides] = {}, at_end[kSides] = {};
  from(0, [&](Index i) {
    from(i, [&](Index j) { a[i][j] = system.matrix[i * kPadding + j]; });
    each_side([&](Index v) { x[i][v] = load(kProbeRows.rows[i] + v * kLanes); });
  });
  if (system.diagonal) from(0, [&](Index i) { a[i][i] += system.diagonal[i]; });
  if (system.right)
    from(0, [&](Index i) { x[i][0] = select(is_lane(0), Vec(system.right[i * kPadding]), x[i][0]); });

  from(0, [&](Index i) {
    const double inverse = 1 / a[i][i];
    least_pivot = a[i][i] < least_pivot ? a[i][i] : least_pivot;
    from(i + 1, [&](Index j) {
      const double multiple = a[i][j] * inverse;
      from(j, [&](Index k) { a[j][k] -= multiple * a[i][k]; });
      each_side([&](Index v) { x[j][v] = fnma(Vec(multiple), x[i][v], x[j][v]); });
      a[i][j] = multiple;
    });
    each_side([&](Index v) {
      const Vec divided = x[i][v] * inverse;
      halfway[v] = fma(divided, x[i][v], halfway[v]);
      x[i][v] = divided;
    });
  });
  if (!(least_pivot > 0))
    each_side([&](Index v) { x[Order - 1][v] = halfway[v] = kNaN; });  // reaches every row

  from(0, [&](Index done) {
    const Index j = Order - 1 - done;
    from(done + 1, [&](Index up) {
      const Index i = Order - 1 - up;
      each_side([&](Index v) { x[i][v] = fnma(Vec(a[i][j]), x[j][v], x[i][v]); });
    });
    each_side([&](Index v) { at_end[v] = fma(x[j][v], x[j][v], at_end[v]); });
  });
  each_side([&](Index v) {
    store(squares.halfway + v * kLanes, halfway[v]), store(squares.at_end + v * kLanes, at_end[v]);
  });
  if (system.right) from(0, [&](Index i) { store_alone(solution + i * kPadding, x[i][0]); });
}

void solve_small(const SmallSystem& system, double* solution, SolutionSquares& squares) {
  at_fixed_order(system.order, [&]<Index Order>() { solve_at_order<Order>(system, solution, squares); });
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
