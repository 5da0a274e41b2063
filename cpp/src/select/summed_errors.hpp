// A fit's error on held-out rows, for many k, from those rows' cross-products alone.
//
// Let V = ZE be the rows in the fit's eigenvectors, and e their residuals under its OLS estimate. At k the
// residuals are e + Vw, with w = α̂ k / (λ + k), so their squares sum to e'e + 2w'V'e + w'V'Vw. That
// cancels if the fit is nearly exact, or if some k does far better than OLS.
#pragma once

#include <optional>

#include "reduce/reduce.hpp"

namespace ridgekit {

class SummedErrors {
 public:
  // Nothing if the fit is so nearly exact that rounding would show. The spectrum must have its vectors.
  static std::optional<SummedErrors> of(const ShiftedSums& test, const Basis& basis,
                                        const Spectrum& spectrum);

  // The weighted sums of squares: a row per target, and a column per column of `lost`, from lost_at().
  // Nothing if rounding would show in any of them.
  std::optional<Matrix> at(const Spectrum& spectrum, std::span<const Index> targets,
                           const Matrix& lost) const;

 private:
  Matrix curvature_, slope_;  // V'V, and V'e with a column per target
  Vector at_zero_;            // e'e
  Vector least_;              // the least sum that is clear of rounding
};

}  // namespace ridgekit
