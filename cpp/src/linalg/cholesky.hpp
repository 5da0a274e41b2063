// Symmetric positive definite systems, by Cholesky's method. Only upper triangles are read.
//
// A system is solved inside an augmented matrix [A | right], whose right part starts on a vector boundary.
#pragma once

#include "linalg/dense.hpp"

namespace ridgekit {

// [A + diag(`diagonal`) | right]. Each row is copied from the start of its diagonal entry's vector.
Matrix augment(const Matrix& a, const Matrix& right, const double* diagonal = nullptr);
// [A | right | probes].
Matrix augment_with_probes(const Matrix& a, const Matrix& right);
Matrix right_part(const Matrix& augmented, Index columns);

// Factors A = U'U in place, and turns the right part into U⁻ᵀ times itself. Failure gives NaN.
void cholesky(Matrix& augmented);
// Turns the right part into U⁻¹ times itself.
void back_substitute(Matrix& augmented);
// A⁻¹ · right, from a matrix that cholesky() has factored with at least as many columns on the right.
Matrix solve_again(Matrix& factored, const Matrix& right);

// (A + diag(`diagonal`))⁻¹ · right.
Matrix cholesky_solve(const Matrix& a, const Matrix& right, const double* diagonal = nullptr);

struct Probed {
  Matrix solution;
  Vector explained;         // right' · solution, per column
  Vector squares;           // of the solution, per column
  double least_eigenvalue;  // an estimate from above; 0 if the matrix is not positive definite
  Matrix factored;          // for solve_again(); empty for a system so small that it is as well factored anew
};
// Solves (A + diag(`diagonal`)) · solution = right, and estimates that matrix's least eigenvalue.
Probed solve_and_probe(const Matrix& a, const Matrix& right, const double* diagonal = nullptr);

// Cholesky's method with complete pivoting, on cross-products. It takes the column that those before explain
// least, until none has more than `least_pivot` of its sum of squares left. Returns the columns not taken.
Buffer<Index> dependent_columns(Matrix a, double least_pivot);

}  // namespace ridgekit
