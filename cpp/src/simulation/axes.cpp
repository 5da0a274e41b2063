#include "simulation/axes.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/numbers.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit {

void Axes::multiply(const Product& product) const {
  by_lane ? simulation_kernels().multiply_by_lane(product) : ridgekit::multiply(product);
}

void set_lane_loadings(Index p, Index width, const double* lam, const double* vectors, double* loadings) {
  for (Index j = 0; j < p; ++j) {
    for (Index lane = 0, row = j * p * width; lane < width; ++lane, ++row) {
      double squares = 0;
      for (Index c = 0; c < p; ++c) squares += square(vectors[row + c * width]) * lam[c * width + lane];
      for (Index c = 0; c < p; ++c) loadings[row + c * width] = vectors[row + c * width] * std::sqrt(squares);
    }
  }
}

}  // namespace ridgekit
