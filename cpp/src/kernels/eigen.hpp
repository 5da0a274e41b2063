// The symmetric eigenproblem for small matrices, where T is one double or one matrix per lane.
// Rotations are applied to the rows of `carried`: the identity gives eigenvectors, and Z'y alone
// gives all that a rule or criterion needs.
#pragma once

#include "kernels/simd.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Householder reduction of a matrix stored in full. work: the larger of order and columns.
template <class T>
void tridiagonalize(T* __restrict a, Index order, Index stride, T* diagonal, T* off_diagonal,
                    T* __restrict carried, Index columns, Index carried_stride, T* __restrict work) {
  for (Index i = 0; i < order; ++i) {
    T* const v = a + i * stride;
    const Index next = i + 1;
    diagonal[i] = v[i];
    off_diagonal[i] = next < order ? v[next] : T(0.0);
    T tail = 0.0;
    for (Index j = next + 1; j < order; ++j) tail += v[j] * v[j];
    const auto reflects = tail > T(0.0);
    if (!any(reflects)) continue;
    const T length = copysign(sqrt(v[next] * v[next] + tail), v[next]);
    off_diagonal[i] = select(reflects, -length, v[next]);
    v[next] += length;
    const T weight = select(reflects, 1.0 / (length * v[next]), T(0.0));

    // A − vw' − wv', with w = weight · (Av − weight · v'Av · v / 2).
    for (Index j = next; j < order; ++j) work[j] = v[next] * a[next * stride + j];
    for (Index k = next + 1; k < order; ++k) {
      const T factor = v[k];
      for (Index j = next; j < order; ++j) work[j] += factor * a[k * stride + j];
    }
    T curvature = 0.0;
    for (Index j = next; j < order; ++j) curvature += v[j] * work[j];
    const T along = 0.5 * weight * curvature;
    for (Index j = next; j < order; ++j) work[j] = weight * (work[j] - along * v[j]);
    for (Index k = next; k < order; ++k) {
      T* __restrict row = a + k * stride;
      const T left = v[k], right = work[k];
      for (Index j = next; j < order; ++j) row[j] -= left * work[j] + right * v[j];
    }

    for (Index c = 0; c < columns; ++c) work[c] = v[next] * carried[next * carried_stride + c];
    for (Index k = next + 1; k < order; ++k) {
      for (Index c = 0; c < columns; ++c) work[c] += v[k] * carried[k * carried_stride + c];
    }
    for (Index k = next; k < order; ++k) {
      const T factor = weight * v[k];
      for (Index c = 0; c < columns; ++c) carried[k * carried_stride + c] -= factor * work[c];
    }
  }
}

// One QL step on rows `top` to `bottom` with Wilkinson's shift, in the lanes that are `active`. The
// shift is explicit, so it survives a zero off-diagonal that only some lanes have.
template <class T, class Active>
void ql_step(T* d, T* e, Index top, Index bottom, Active active, T* carried, Index columns, Index stride) {
  const T half_gap = 0.5 * (d[top + 1] - d[top]), coupling = e[top] * e[top];
  const T shift = d[top] - coupling / (half_gap + copysign(sqrt(half_gap * half_gap + coupling), half_gap));
  T pivot = d[bottom] - shift, cosine = 1.0, sine = 0.0;
  for (Index i = bottom - 1; i >= top; --i) {
    const T beside = cosine * e[i], below = cosine * pivot, here = d[i] - shift;
    const T squares = pivot * pivot + e[i] * e[i], length = sqrt(squares), inverse = length * (1.0 / squares);
    const auto rotates = active & (squares > T(1e-290));
    e[i + 1] = select(active, sine * length, e[i + 1]);
    sine = select(rotates, e[i] * inverse, T(0.0));
    cosine = select(rotates, pivot * inverse, T(1.0));
    pivot = cosine * here - sine * beside;
    d[i + 1] = select(active, below + sine * (cosine * beside + sine * here) + shift, d[i + 1]);
    T* __restrict upper = carried + i * stride;
    T* __restrict lower = upper + stride;
    for (Index c = 0; c < columns; ++c) {
      const T first = upper[c], second = lower[c];
      upper[c] = cosine * first - sine * second;
      lower[c] = sine * first + cosine * second;
    }
  }
  e[top] = select(active, sine * pivot, e[top]);
  d[top] = select(active, cosine * pivot + shift, d[top]);
}

// Stable, so that tied eigenvalues keep the order of the columns.
template <class T>
void sort_descending(T* d, Index order, T* carried, Index columns, Index stride) {
  for (Index next = 1; next < order; ++next) {
    for (Index i = next; i > 0; --i) {
      const auto swaps = d[i] > d[i - 1];
      if (!any(swaps)) break;
      const auto exchange = [&](T& first, T& second) {
        const T kept = first;
        first = select(swaps, second, first);
        second = select(swaps, kept, second);
      };
      exchange(d[i - 1], d[i]);
      for (Index c = 0; c < columns; ++c) exchange(carried[(i - 1) * stride + c], carried[i * stride + c]);
    }
  }
}

// The matrix should have a norm near 1, since its entries are squared.
template <class T>
bool diagonalize(T* d, T* e, Index order, T* carried, Index columns, Index stride) {
  constexpr int kMaxSteps = 60;
  for (Index top = 0; top + 1 < order; ++top) {
    for (int step = 0;; ++step) {
      const auto active = abs(e[top]) > kEpsilon * (0.125 + abs(d[top]) + abs(d[top + 1]));
      if (!any(active)) break;
      if (step == kMaxSteps) return false;
      ql_step(d, e, top, order - 1, active, carried, columns, stride);
    }
  }
  sort_descending(d, order, carried, columns, stride);
  return true;
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
