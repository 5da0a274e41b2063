#include "reduce/simd/reflect.hpp"
#include "reduce/simd/small_gram.hpp"
#include "reduce/simd/standardize.hpp"

template <>
ridgekit::ReduceKernels ridgekit::kernels_at<ridgekit::ReduceKernels, ridgekit::Level::RIDGEKIT_LEVEL>() {
  using namespace RIDGEKIT_LEVEL;
  return {.centre_and_reflect = centre_and_reflect,
          .standardize = standardize<OneMatrix>,
          .small_gram = small_gram};
}
