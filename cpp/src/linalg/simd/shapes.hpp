// The two ways in which a small matrix meets a vector. Algorithms are written once, for either.
#pragma once

#include "linalg/kernels.hpp"
#include "runtime/simd/vec.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// A vector runs along a row of the one matrix.
struct OneMatrix {
  static constexpr Index kColumnsPerVector = kLanes, kEntrySize = 1;
  static Vec entry(const double* at) { return *at; }
  static void set_entry(double* at, Vec value) { *at = value.first(); }
  static Vec columns_from(Index first) { return lane_numbers() + static_cast<double>(first); }
  static Vec row_sum(Vec parts) { return reduce_add(parts); }
  // `there` in one column and `elsewhere` in the others, for the vector that begins at column `first`.
  static Vec in_column(Index column, Index first, Vec there, Vec elsewhere) {
    return select(is_lane(column - first), there, elsewhere);
  }
  // The columns that are stored for a row of `count`, and the first of them in row i of an upper triangle.
  static Index padded(Index count) { return round_up(count, kPadding); }
  static Index row_start(Index i) { return i & -kPadding; }
};

// A vector is one entry of kLanes matrices.
struct MatrixPerLane {
  static constexpr Index kColumnsPerVector = 1, kEntrySize = kLanes;
  static Vec entry(const double* at) { return load(at); }
  static void set_entry(double* at, Vec value) { store(at, value); }
  static Vec columns_from(Index first) { return static_cast<double>(first); }
  static Vec row_sum(Vec parts) { return parts; }
  static Vec in_column(Index column, Index first, Vec there, Vec elsewhere) {
    return column == first ? there : elsewhere;
  }
  static Index padded(Index count) { return count; }
  static Index row_start(Index i) { return i; }
};

// Calls work<order>(), for an order from 1 to kMostFixedOrder.
template <Index Order = kMostFixedOrder>
auto at_fixed_order(Index order, auto work) {
  if constexpr (Order > 1) {
    if (order < Order) return at_fixed_order<Order - 1>(order, work);
  }
  return work.template operator()<Order>();
}

// Writes a padded row that holds only the first lane's number.
inline void store_alone(double* row, Vec value) {
  unrolled<kPadding / kLanes>(
      [&](Index v) { store(row + v * kLanes, v == 0 ? select(is_lane(0), value, Vec(0.0)) : Vec(0.0)); });
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
