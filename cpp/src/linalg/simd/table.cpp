#include "linalg/simd/bisection.hpp"
#include "linalg/simd/factor.hpp"
#include "linalg/simd/load.hpp"
#include "linalg/simd/multiply.hpp"
#include "linalg/simd/small_solve.hpp"

template <>
ridgekit::LinalgKernels ridgekit::kernels_at<ridgekit::LinalgKernels, ridgekit::Level::RIDGEKIT_LEVEL>() {
  using namespace RIDGEKIT_LEVEL;
  return {.lanes = kLanes,
          .load = load_rows,
          .add_squares = add_squares,
          .scale_rows = scale_rows,
          .multiply = multiply,
          .augment = augment<OneMatrix>,
          .cholesky = cholesky<OneMatrix>,
          .forward_substitute = forward_substitute,
          .back_substitute = back_substitute<OneMatrix>,
          .solve_small = solve_small,
          .qr_update = qr_update,
          .jacobi_sweep = jacobi_sweep,
          .tridiagonalize = tridiagonalize<OneMatrix>,
          .diagonalize = diagonalize_one};
}
