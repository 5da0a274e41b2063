// The rows as Newton's method sees them: η = Ac + offset, with the penalty k Σ dⱼcⱼ². A is Z and the
// unpenalised columns, in any coordinates that keep the penalty diagonal. The intercept's is the last.
#pragma once

#include <memory>

#include "glm/responses.hpp"
#include "model/basis.hpp"

namespace ridgekit {

// From this order a Hessian and its factor cost as much as ten passes that find only the gradient.
inline constexpr Index kCostlyOrder = 128;

class GlmDesign {
 public:
  virtual ~GlmDesign() = default;

  // One pass over the rows at c = `point`. Sets η, the gradient A'score and, unless it is null, the Hessian
  // A'WA, in a form that only this GlmDesign reads.
  virtual MoveSums linearize(GlmResponses& responses, const Vector& point, Vector& gradient,
                             Matrix* hessian) const = 0;

  // Below, H is the Hessian plus diag(`diagonal`). Where it is not positive definite, they give NaN.

  // `right` becomes H⁻¹ times itself. An iterative design stops at this relative residual.
  virtual void solve(const Matrix& hessian, const Vector& diagonal, Vector& right,
                     double tolerance) const = 0;
  // a'H⁻¹a for each row, laid out as the responses are.
  virtual void leverages(const Matrix& hessian, const Vector& diagonal, Vector& out) const = 0;
  virtual PerLane<> log_determinant(const Matrix& hessian, const Vector& diagonal) const = 0;

  Index order = 0;
  Index width = 1;
  Vector penalty;               // d
  Vector size;                  // each column's weighted root mean square
  Matrix gram;                  // the Hessian with W = 1, if there is an intercept and it needs no pass
  bool cheap_hessians = false;  // so it is not worth keeping an old one
  bool is_iterative = false;    // it can solve, but nothing else that needs H⁻¹
};

// The design of a single problem, which also knows the way back to the caller's units.
class SingleDesign : public GlmDesign {
 public:
  virtual LinearPredictor linear_predictor(const Vector& point) const = 0;
  virtual Vector inverse_diagonal(const Matrix& hessian, const Vector& diagonal) const = 0;
  // Of the intercept and then each slope, from the inverse of the Hessian alone. Needs `has_full_rank`.
  virtual Vector variances(const Matrix& hessian) const = 0;

  Basis basis;  // of the Gaussian fit, with the caller's weights
  bool has_full_rank = false;
};

// The selected rows must all have weight, and must outlive the design. Refuses bad data.
std::unique_ptr<SingleDesign> direct_design(const Data& data, const Scaling& scaling);
std::unique_ptr<SingleDesign> iterative_design(const Data& data, const Scaling& scaling,
                                               const std::function<void(double)>* progress);

}  // namespace ridgekit
