// What each form of a reduction offers to the ladder in reduce.cpp. A form has a file of its own.
#pragma once

#include "reduce/reduce.hpp"

namespace ridgekit {

// gram.cpp
Problem gram_problem(const Data& data, const Scaling& scaling, ShiftedSums* known);
void drop_dependent_columns(Problem& gram, const Data& data);
Spectrum decompose_gram(const Basis& basis, const Reduction& gram, Detail detail);
// With `data`, it takes a step of refinement. It shrinks `spectrum` if there is one, and otherwise factors.
Matrix solve_gram(Problem& gram, const Vector& ks, const Spectrum* spectrum, const Data* data);

// gram_terms.cpp. Recodes the mixed columns, projects out the unpenalised ones, and finishes the basis.
// Returns how much that has magnified the `rounding`, or nothing if it would cost too many digits.
std::optional<double> apply_terms(Basis& basis, const Scaling& scaling, Buffer<Index> mixed, double rounding,
                                  Gram& gram);

// dual_problem.cpp
Problem dual_problem(const Data& data, const Scaling& scaling);

// dual.cpp
// Sets `rounding` and `least`, for a system that sums this many columns.
void judge_dual(Reduction& dual, Index columns);
// For sparse rows of which some are copies or sums of others, and the rest well conditioned. Nothing
// otherwise.
std::optional<Reduction> drop_dependent_rows(const Basis& basis, const Reduction& dual);
Decomposition decompose_dual(const Basis& basis, const Reduction& dual, Detail detail);
Matrix solve_dual(const Dual& dual, const Vector& ks, const Decomposition* decomposition, bool refine);

// factor.cpp
RowFactor factor_rows(const Data& data, const Basis& basis);
// Finishes the basis, whose columns have been set.
Reduction factor_of(const RowFactor& factor, const Scaling& scaling, Basis& basis);
Reduction factor_of(const Reduction& dual, const Basis& basis);
Basis basis_of(const RowFactor& factor, const Scaling& scaling, double sample_size);
Spectrum decompose_factor(const Basis& basis, const Factor& factor);
Matrix solve_triangle(const Basis& basis, const Factor& factor, double k);

// Shared by the forms.

// The relative error of the least eigenvalue, and so of everything at k = 0.
inline double spectrum_error(const Reduction& reduction) { return reduction.rounding / reduction.least; }
inline double allowed_error(const Basis& basis) {
  return allowed_error(static_cast<double>(basis.rows), static_cast<double>(basis.predictors));
}

// The penalty on each column of Z₁.
Vector unit_penalties(const Basis& basis, double k);

// What a solution x of (A + kI) x = c leaves over, given c − Ax. Iterative refinement solves for that in
// turn.
Matrix less_penalty(Matrix unpenalized, const Vector& ks, const Matrix& x);

// (A + kI)⁻¹ · right, with a k per column, where A = V diag(lam) V'. V may leave out A's null space.
Matrix spectral_solve(const Matrix& vectors, const Vector& lam, const Vector& ks, const Matrix& right);

}  // namespace ridgekit
