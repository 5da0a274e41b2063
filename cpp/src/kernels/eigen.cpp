#include "kernels/eigen.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {

void install_eigen(Kernels& table) {
  table.tridiagonalize = tridiagonalize<double>;
  table.diagonalize = diagonalize<double>;
}

}  // namespace ridgekit::RIDGEKIT_LEVEL
