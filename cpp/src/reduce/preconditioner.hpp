// An approximate inverse of G + kI.
//
// For tall data the diagonal, D, serves (Jacobi's preconditioner): it evens out columns of unequal length. In
// ZZ' each long column, such as a frequent word's, makes a large eigenvalue that the diagonal does not show.
// So those columns, U, are kept whole, and D + UU' is inverted by Woodbury's identity.
#pragma once

#include "reduce/sparse_operator.hpp"

namespace ridgekit {

class Preconditioner {
 public:
  Preconditioner(const SparseOperator& z, double k);

  Vector times(const Vector& v) const;

 private:
  Vector inverse_diagonal_;  // D⁻¹
  Vector row_factors_;       // D⁻¹√w
  SparseColumns long_;       // A', where U = √w A S
  Matrix inverse_;           // (S⁻² + A'√w D⁻¹√w A)⁻¹
};

}  // namespace ridgekit
