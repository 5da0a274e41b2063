// Copying short rows to places all over memory.
#pragma once

#include "runtime/simd/vec.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

void scatter_rows(const double* block, Index stride, Index rows, Index columns, double* const* places) {
  for (Index i = 0; i < rows; ++i, block += stride) {
    Index j = 0;
    for (; j + kLanes <= columns; j += kLanes) store(places[i] + j, load(block + j));
    for (; j < columns; ++j) places[i][j] = block[j];
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
