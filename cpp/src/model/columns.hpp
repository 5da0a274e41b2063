// The arithmetic of one column of the basis, for one problem (T is double) or for one in each SIMD lane.
// Everything is static, because kernels call it too.
#pragma once

#include "ridgekit/choice.hpp"
#include "tolerances.hpp"

namespace ridgekit {

template <class T>
struct CentredColumn {
  T centre, remainder;  // the mean, in two parts
  T squares;            // about it
};

// From a column's mean less a `shift`, and its sum of squares about the mean. The remainder is what rounding
// drops from shift + offset (Dekker's two-sum). It keeps a column with a large offset accurate.
template <class T>
static CentredColumn<T> centred_column(T shift, T offset, T squares) {
  const T centre = shift + offset;
  return {centre, offset - (centre - shift), squares};
}

// From its sums about the shift, Σw(x − shift) and Σw(x − shift)². `share` is 1 / Σw, or 0 for no centring.
template <class T>
static CentredColumn<T> centre_sums(T shift, T total, T raw_squares, T share) {
  const T offset = total * share;
  return centred_column(shift, offset, raw_squares - offset * total);
}

// Whether it varies by more than the rounding of its uncentred values.
template <class T>
static auto varies(const CentredColumn<T>& column, T weight) {
  const T rounding = kConstantShare * column.centre;
  return column.squares > rounding * rounding * weight;
}

// Whether it surely varies, and its sums lie in range. The margin leaves any doubt to the general code.
template <class T>
static auto is_ordinary(const CentredColumn<T>& column, T raw_squares, T weight) {
  return varies(column, 4.0 * weight) & (column.squares > kSmallestSum) &
         (raw_squares + column.centre * column.centre < 0.5 * kLargestSum);
}

// The length that a column gets in Z, given √n₀ and the length that it has once centred.
template <class T>
static T scaled_length(Scale scale, T root_of_free_rows, T norm) {
  return scale == Scale::sd ? root_of_free_rows : scale == Scale::none ? norm : T(1.0);
}

// The penalty k on a column of Z, for that column at unit length. The cap keeps an infinite k from making
// NaN.
template <class T>
static T unit_penalty(T k, T length) {
  const T penalty = k / (length * length);
  return select(penalty > kLargestSum, T(kLargestSum), penalty);
}

// ȳ − Σ βⱼx̄ⱼ, for the means or for their remainders. `y` is the response's place among them.
template <class T>
static T less_slopes(const T* means, Index y, const T* slopes, Index predictors) {
  T sum = means[y];
  for (Index j = 0; j < predictors; ++j) sum -= slopes[j] * means[j];
  return sum;
}

template <class T>
static T intercept_of(const T* centre, const T* remainder, Index y, const T* slopes, Index predictors) {
  return less_slopes(centre, y, slopes, predictors) + less_slopes(remainder, y, slopes, predictors);
}

}  // namespace ridgekit
