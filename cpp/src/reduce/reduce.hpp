// From rows to the small least-squares problem that stands for them, and from that to a spectrum or to
// coefficients. This folder decides only how to compute accurately. What the model is belongs to model/.
//
// Below, Z₁ is Z with unit-length columns. docs/numerics.md has the ladder and its error bound.
#pragma once

#include <optional>
#include <variant>

#include "linalg/reflections.hpp"
#include "model/basis.hpp"
#include "model/projection.hpp"
#include "ridgekit/fit.hpp"
#include "rows/compressed.hpp"
#include "rows/cross_products.hpp"

namespace ridgekit {

// The normal equations, for tall data.
struct Gram {
  Matrix system;  // Z₁'Z₁, its upper triangle
  Matrix right;   // Z₁'y
  Matrix ols;     // their solution, if it is unique and has six digits
  // Per target, at k = rss_at. That is 0, unless the equations are too ill conditioned to give OLS six
  // digits. Then it is infinite, where RSS is y'y, until solve() has measured the RSS at its k.
  Vector rss;
  double rss_at = 0;
  Vector totals;  // y'y, once the unpenalised columns are projected out; empty if only the intercept is
  bool looks_singular = false;
  Index nullity = 0;  // how many columns were proved to depend on the others
};

inline double total_of(const Basis& basis, const Gram& gram, Index target) {
  return gram.totals.empty() ? basis.total_squares(target) : gram.totals[target];
}

// The dual equations (ZZ' + kI) a = y, with b = Z'a, for wide data. Reflections have taken the unpenalised
// columns out, so the rows have n₀ coordinates.
struct Dual {
  Matrix system;                             // ZZ', its upper triangle
  Matrix right;                              // y
  std::shared_ptr<const Matrix> transposed;  // Z', before `scales`
  Vector scales;     // per column, for fits that share it under different penalty factors; empty means 1
  Vector direction;  // √w at unit length, which the first reflection took out; empty without an intercept
  Reflections reflections;  // the others

  // For a sparse X, Z' is this times `transposed`. The system then has some more rounding.
  std::shared_ptr<const CompressedMatrix> spread = {};
  double sparse_rounding = 0;

  // If rows were proved dependent, the coordinates are fewer: these columns, which span the rows.
  Matrix span = {};
  Matrix whole_right = {};  // y, in n₀ coordinates
  Vector rss = {};          // per target, what lies outside the span
};

// Rows [F | g] with F'F = Z₁'Z₁ and F'g = Z₁'y, in which the condition number has not been squared.
struct Factor {
  Matrix rows;
  Vector rss;       // per target, what lies outside g
  bool triangular;  // F is the R of a QR; if not, it is the rows of wide data
  bool full_rank;   // clearly so, which spares judging each component
};

struct Reduction {
  std::variant<Gram, Dual, Factor> form;
  double rounding = 0;  // the form is exact for a matrix that is off by this much
  double least = 0;     // an estimate of that matrix's least nonzero eigenvalue; 0 if there is none to trust
};

struct Problem {
  Basis basis;
  Reduction reduction;
  Scaling asked;
};

// What a reduction must be accurate enough for. Only large problems gain by asking for less than all.
struct Demand {
  enum Goal {
    spectrum,   // everything, at every k
    criterion,  // choosing k by a criterion; whether it can then solve for that k is asked afterwards
    solution,   // the coefficients at `k`
  };

  Goal goal = spectrum;
  double k = 0;
};

// The cross-products of some rows, and the shift that they are about.
struct ShiftedSums {
  CrossProducts products;
  Vector shift;
};

// Climbs the ladder no further than the demand needs. Refuses bad data. If the rows' sums are `known`, it
// uses those up in place of its first pass.
Problem reduce(const Data& data, const Scaling& scaling, Demand demand = {}, ShiftedSums* known = nullptr);
// Rows that are gone are on the last rung already.
Problem reduce(const RowFactor& factor, const Scaling& scaling, double sample_size);
// Goes to a rung that serves every k, for one that turned out too small. A Gram needs the rows that it came
// from.
void climb(Problem& problem, const Data* data);

// Does so if the demand needs it.
void meet(Problem& problem, Demand demand, const Data* data);

// The least that the caller needs of a decomposition. A form gives more where that costs nothing.
enum class Detail {
  rough,    // λ, α̂ and RSS, to a few digits: enough to compare criteria
  values,   // λ, α̂ and RSS: enough to choose k, for one target
  shrink,   // also the eigenvectors on the cheaper side: E, or `left` for a dual
  vectors,  // also E
};

struct Decomposition {
  Spectrum spectrum;
  Matrix left;  // for a dual, the eigenvectors of ZZ' in columns
  bool climbed =
      false;  // a dual's own eigenvalues would not do, so this is from the rung that climb() reaches
};

Decomposition decompose(const Basis& basis, const Reduction& reduction, Detail detail);

// Whether solve() would keep the promise at this k, given a decomposition or none.
bool can_solve(const Problem& problem, double k, const Decomposition* decomposition = nullptr);

struct Solution {
  Matrix coef;  // on Z: a column per target
  bool refined = false;
};
// The targets may have different ks only if the decomposition has eigenvectors. `data` is for refinement.
Solution solve(Problem& problem, const Vector& ks, const Decomposition* decomposition, const Data* data);

Route route_of(const Reduction& reduction, bool refined);

// Z' times columns that have a dual's coordinates.
Matrix to_primal(const Dual& dual, const Matrix& weights);
// The rows of a dual, in the spectrum's coordinates.
StoredRows rows_of_dual(const Dual& dual, const Matrix& left);

// Calls use(source) with the fitted rows, from wherever they are cheaper to get.
template <class Use>
auto with_fitted_rows(const Data& data, const Problem& problem, const Decomposition& decomposition,
                      Use&& use) {
  if (decomposition.left.empty()) return use(TableRows(data, problem.basis, decomposition.spectrum));
  return use(rows_of_dual(std::get<Dual>(problem.reduction.form), decomposition.left));
}

}  // namespace ridgekit
