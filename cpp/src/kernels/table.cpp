#include "kernels/simd.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {

void install(Kernels& table) {
  table.lanes = kLanes;
  install_rows(table);
  install_multiply(table);
  install_factor(table);
  install_eigen(table);
  install_lanes(table);
  install_formula(table);
  install_criteria(table);
  install_iterative(table);
  install_holdout(table);
  install_random(table);
  install_loss(table);
}

}  // namespace ridgekit::RIDGEKIT_LEVEL
