// Preconditioned conjugate gradients for Ax = c, a step at a time. The caller supplies the products with A
// and with M⁻¹, which approximates A⁻¹, and decides when to stop.
#pragma once

#include "reduce/sparse_columns.hpp"

namespace ridgekit {

class ConjugateSteps {
 public:
  explicit ConjugateSteps(Vector right) : residual(std::move(right)), x(residual.size(), 0.0), direction(x) {}

  // Sets the next direction from M⁻¹r, and returns r'M⁻¹r.
  double aim(const Vector& preconditioned) {
    const double last = std::exchange(product_, dot(residual, preconditioned)), memory = product_ / last;
    for (Index i = 0; i < std::ssize(x); ++i) direction[i] = preconditioned[i] + memory * direction[i];
    return product_;
  }

  // Moves to the minimum along the direction, given A times that. Returns how far, or 0 if rounding has
  // broken the method down.
  double advance(const Vector& image) {
    checkpoint();
    const double distance = product_ / dot(direction, image);
    if (!(distance > 0 && distance < kInfinity)) return 0;
    add_multiple(x, distance, direction);
    add_multiple(residual, -distance, image);
    return distance;
  }

  Vector residual, x, direction;  // r = c − Ax

 private:
  double product_ = kInfinity;
};

}  // namespace ridgekit
