// From rows or Moments to a Problem, by the cheapest route that is accurate enough.
#pragma once

#include "moments/rows.hpp"
#include "ridgekit/moments.hpp"
#include "ridgekit/spectrum.hpp"

namespace ridgekit {

struct Conventions {
  Scale scale = Scale::sd;
  bool intercept = true;
  const double* divisors = nullptr;  // per predictor, in place of `scale`: a fold keeps the full data's
};

Problem prepare(const Data& data, const Conventions& conventions);
Problem prepare(const Moments& moments, const Conventions& conventions, double effective_rows);

// Whether solve() is accurate: the problem is regular, or k is large enough that its rank cannot matter.
bool solvable(const Problem& problem, double k);

// β̂(k) on Z, with no decomposition: a column per target.
Matrix solve(const Problem& problem, double k);

// Z' times columns in the dual's n₀ coordinates.
Matrix from_dual(const Problem& problem, const Matrix& weights);

// The routes.
Problem dual_problem(const Data& data, const WeightedRows& present, Index rows,
                     const Conventions& conventions);
double dual_growth(const Problem& problem);  // of rounding errors in ZZ', on the scale of its eigenvalues
// Not regular if cross-products would miss the promised accuracy. `means` is set either way.
Problem gram_problem(const Data& data, const Conventions& conventions, Vector& means);

}  // namespace ridgekit
