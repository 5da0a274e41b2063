// Cholesky's method, written once for a single matrix and for one matrix per lane.
#pragma once

#include "kernels/simd.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// A vector runs along a row of the one matrix.
struct OneMatrix {
  static constexpr Index kColumnsPerVector = kLanes, kEntrySize = 1;
  static Vec entry(const double* at) { return *at; }
};

// A vector is one entry of kLanes matrices.
struct MatrixPerLane {
  static constexpr Index kColumnsPerVector = 1, kEntrySize = kLanes;
  static Vec entry(const double* at) { return load(at); }
};

template <class Shape>
void cholesky(double* a, Index order, Index columns, Index stride) {
  const auto at = [=](Index row, Index column) { return a + (row * stride + column) * Shape::kEntrySize; };
  for (Index i = 0; i < order; ++i) {
    const auto eliminated = [&](Index j) {
      Vec sum = load(at(i, j));
      for (Index k = 0; k < i; ++k) sum = fnma(Shape::entry(at(k, i)), load(at(k, j)), sum);
      return sum;
    };
    Vec pivot = Shape::entry(at(i, i));
    for (Index k = 0; k < i; ++k) pivot = fnma(Shape::entry(at(k, i)), Shape::entry(at(k, i)), pivot);
    const Vec inverse = sqrt(pivot) * (1.0 / pivot);  // the root and the division overlap
    for (Index j = i - i % Shape::kColumnsPerVector; j < columns; j += Shape::kColumnsPerVector) {
      store(at(i, j), eliminated(j) * inverse);
    }
  }
}

template <class Shape>
void back_substitute(const double* u, Index order, Index u_stride, double* x, Index columns, Index x_stride) {
  const auto at = [=](Index row, Index column) { return x + (row * x_stride + column) * Shape::kEntrySize; };
  for (Index i = order - 1; i >= 0; --i) {
    const auto factor = [=](Index k) { return Shape::entry(u + (i * u_stride + k) * Shape::kEntrySize); };
    const Vec inverse = 1.0 / factor(i);
    for (Index j = 0; j < columns; j += Shape::kColumnsPerVector) {
      Vec sum = load(at(i, j));
      for (Index k = order - 1; k > i; --k) sum = fnma(factor(k), load(at(k, j)), sum);
      store(at(i, j), sum * inverse);
    }
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
