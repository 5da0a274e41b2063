#pragma once

#include "kernels/simd.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {

void multiply(const Product& product, double* packing);

}  // namespace ridgekit::RIDGEKIT_LEVEL
