// t tests and intervals for shrunken coefficients, as Fit's "sandwich" method has them. With α̂(k) = f α̂:
//
//   ν = dof + Σ (1 − f)²,   s²_k = (RSS + Σ (1 − f)² λα̂²) / ν,   se²_j = s²_k Σ_c E²_jc f²_c / λ_c,
//
// and the interval is β̂_j ± t_ν se_j.
#pragma once

#include "simulation/design.hpp"

namespace ridgekit {

// Student's critical value at any ν, which differs between replications. Its logarithm is nearly linear in
// 1 / ν, so a table of that gives five digits.
class CriticalValues {
 public:
  explicit CriticalValues(const std::function<double(double)>& quantile);

  double at(double dof) const;  // NaN unless dof is positive

 private:
  Vector logarithms_;
};

class TTests {
 public:
  // What each lane gets: a mean over the coefficients, or NaN if there are none to take it over.
  enum Figure : Index { size, power, coverage, width, kFigures };

  // The arguments must outlive this.
  TTests(const CriticalValues& critical, const Spectra& spectra);

  void set(const Axes& axes);
  // f comes from `factors`, or else from k.
  void run(const double* k, const double* factors);
  // Wald's tests, for a family: the intervals are coef ± t_dof √variances, with a column per replication.
  void run(const Matrix& coef, const Matrix& variances, double dof);
  const double* values(Index figure) const { return figures_[figure]; }

 private:
  void judge(const Matrix& estimates, const Matrix& variances);

  const CriticalValues& critical_;
  const Spectra& spectra_;
  Axes axes_ = {};
  Vector squared_vectors_;
  Matrix shrunk_, weights_;       // per component: f α̂, and f² / λ
  Matrix estimates_, variances_;  // per coefficient: β̂, and se² / s²_k
  Vector dof_, reach_;            // ν, and t_ν s_k
  Matrix figures_;
};

}  // namespace ridgekit
