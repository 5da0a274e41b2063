#include "simulation/simd/counts.hpp"
#include "simulation/simd/loss.hpp"
#include "simulation/simd/maximum.hpp"
#include "simulation/simd/random.hpp"

template <>
ridgekit::SimulationKernels
ridgekit::kernels_at<ridgekit::SimulationKernels, ridgekit::Level::RIDGEKIT_LEVEL>() {
  using namespace RIDGEKIT_LEVEL;
  return {.philox = philox,
          .draw = draw,
          .draw_chi_square = draw_chi_square,
          .plant_outliers = plant_outliers,
          .estimate = estimate,
          .losses = losses,
          .tally = tally,
          .draw_counts = draw_counts,
          .multiply_by_lane = multiply_by_lane,
          .decompose_wishart = decompose_wishart,
          .decompose_maxima = decompose_maxima,
          .step_from_maxima = step_from_maxima};
}
