// Newton's method with step halving, for deviance + k Σ dⱼcⱼ². This one loop serves every family and every
// GlmDesign. Each step solves (A'WA + kD) δ = A'score − kDc.
//
// The gradient always comes from the rows, so the steps are also iterative refinement: rounding in the
// Hessian, or keeping an old one, slows them but does not move their limit.
#pragma once

#include "glm/design.hpp"

namespace ridgekit {

struct Accuracy {
  double step;           // it has converged once a step is this small, relative to the coefficients
  double keeps_hessian;  // after a step this small, a large problem takes no new Hessian
  double residual;       // what an iterative design may leave of each step's equations, but for the last
};
// The last step is taken too, so the error left is far below it.
inline constexpr Accuracy kFinalAccuracy{1e-9, 1e-6, 1e-4};
// Leverages near 1 magnify the error of a fit. Rows that were really held out do not.
inline constexpr Accuracy kLeaveOneOutAccuracy{1e-6, 1e-4, 0};
inline constexpr Accuracy kFoldAccuracy{1e-4, 1e-2, 1e-2};

class Newton {
 public:
  // The responses must have been prepared. It starts as by restart(), unless a likelihood is given a `guess`
  // for all lanes.
  Newton(const GlmDesign& design, GlmResponses responses, std::span<const double> guess = {});

  // Goes to the fit that has no slopes, and sets `null_deviance`.
  void restart();
  // Goes on from where it is, to each problem's minimum at its k. One whose k is NaN stays as it is. One that
  // fails gets its `status`, and starts afresh next time.
  void converge(const PerLane<>& ks, Accuracy accuracy = kFinalAccuracy);
  // After the responses' weights have changed.
  void forget_rows() { is_measured_ = false; }

  // The rest describe the latest minimum.
  Vector coefficients() const;
  double deviance(Index lane) const { return responses.sum(sums_.deviance, lane); }
  double objective(Index lane) const;
  const Matrix& hessian() const { return hessian_; }
  const Vector& diagonal() const { return diagonal_; }  // kD
  // The share of the deviance that might go if the penalty did: twice what its quadratic model would lose,
  // which is all of it for separated rows. An iterative design cannot tell, and says 0.
  PerLane<> removable_shares() const;
  // Σ sizeⱼ² / dⱼ: the variance of η if each of Z's coefficients had variance 1.
  double prior_variance(Index lane) const;

  // The Hessian with W = 1, for Huber's loss.
  Matrix gaussian_hessian() const;

  const GlmDesign& design;
  GlmResponses responses;
  PerLane<Status> status = {};
  PerLane<> null_deviance = {};

 private:
  struct Step {
    double size, penalized_size;  // the root of Σ (sizeⱼ δⱼ)², in units of η
    double point_size;            // the same for the penalised coefficients
    double decrement;             // δ'Hδ, which is the fall in the objective that the step promises
  };

  void restart(Index lane);
  void give_up(Index lane, Status reason);
  void measure(bool with_hessian);
  double descent(Index at) const { return gradient_[at] - diagonal_[at] * point_[at]; }
  double slope_along_step(Index lane) const;
  PerLane<Step> find_steps(double residual);
  double bounding_residual(double share) const;
  void minimize(PerLane<bool> active, Accuracy accuracy);
  void take_steps(PerLane<bool>& active, const PerLane<Step>& steps, Accuracy accuracy);
  void lengthen_step(const Vector& origin, double decrement);
  void find_huber_scales(PerLane<bool> active, Accuracy accuracy);
  double null_scale(Index lane) const;

  Index width_;
  PerLane<> k_ = {};
  Vector point_, step_, diagonal_;
  // At the point, if `is_measured_`.
  Vector gradient_;
  Matrix hessian_;
  MoveSums sums_;
  bool is_measured_ = false;
};

}  // namespace ridgekit
