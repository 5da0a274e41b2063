// Ridge regression from its definition, in long double. It shares nothing with the library: there is
// no eigendecomposition here, only the inverse of X'WX + diag(penalties).
#pragma once

#include "sample.hpp"

namespace ridgekit::testing {

using Real = long double;
using Reals = std::vector<Real>;

// The penalty on each coefficient, in its own units, that k means under the options' scale.
Reals penalties(const Sample& sample, double k, const FitOptions& options = {});

struct Reference {
  Reference(const Sample& sample, const Reals& penalties, bool has_intercept = true, Index target = 0);
  Reference(const Sample& sample, double k, const FitOptions& options = {}, Index target = 0)
      : Reference(sample, penalties(sample, k, options), options.intercept, target) {}

  Real predict(const double* row) const;
  Real leverage(const double* row) const;  // at unit weight
  Real sandwich(Index column) const;       // the coefficient's variance, per unit of error variance
  Real criterion(Method method) const;     // aicc, gcv, reml or loo

  Index p;
  Reals mean, coef;
  std::vector<Reals> gram, inverse;
  Real rows = 0, weight = 0, intercept = 0, edf = 0, rss = 0, press = 0;
  Real penalised_rss = 0, log_determinant_ratio = 0;  // of X'WX + P to P
  bool has_intercept;
};

// Checks the normal equations, in O(np): for problems too large to invert, and for many small ones.
void check_solution(const Sample& sample, double k, double intercept, const double* coef,
                    const FitOptions& options = {}, Index target = 0);
void check_solution(const Sample& sample, const Fit& fit, const FitOptions& options = {});

}  // namespace ridgekit::testing
