// One problem, from which any number of estimates can be taken. Each starts from the one before.
#pragma once

#include "glm/tuning.hpp"

namespace ridgekit {

// Whether a fit goes by the iterative route only for speed, so that the direct one may take over if it fails.
bool can_fall_back(const Data& data, const Glm& glm, const Choice& choice, Solver solver);

// Refuses a y or an offset of the wrong shape, and what no family can do.
void check_glm(const Data& data, const Glm& glm);

// Under Huber's loss, the variance s² that stands for the errors' in the M-estimate's covariance (Huber
// 1981): scale² · [Σψ² / dof] / [Σψ' / n]².
double huber_variance(const GlmResponses& responses, Index lane, double residual_dof);

class GlmEstimator {
 public:
  // The arguments must outlive it. It may take the iterative route if it is only ever to serve `only_choice`.
  GlmEstimator(const Data& data, const Glm& glm, const FitOptions& options,
               const Choice* only_choice = nullptr);

  // With `held_out`, it measures the leave-one-out error even if that did not choose k.
  GlmFit estimate(const Choice& choice, bool held_out = false);
  // Only k and the coefficients, for a batch.
  GlmFit coefficients(const Choice& choice);

  const LikelihoodFit& likelihood();
  // The plug-in MSE of the one-step estimate for the latest choice, or NaN.
  double plug_in_mse();

  Newton& newton() { return newton_; }
  bool can_linearize() { return likelihood().status == Status::ok && likelihood().residual_dof > 0; }
  Model& linearized();

 private:
  Data with_weight(const Data& data);
  GlmResponses read_responses() const;
  const Vector& case_shares();
  Method criterion(Method asked) const;
  Tuned tune_k(Method method);
  void converge(double k);
  [[noreturn]] void refuse(Status status, double k) const;
  void measure_step(GlmFit& fit);
  double free_rows() const { return design_->basis.free_rows(); }

  const Glm& glm_;
  const FitOptions& options_;
  Buffer<Index> present_;
  Data data_;
  std::unique_ptr<SingleDesign> design_;
  Newton newton_;
  std::optional<LikelihoodFit> likelihood_;
  std::optional<Model> linearized_;
  std::optional<Vector> case_shares_;
  double k_ = 0;
  Matrix factors_;  // of the latest choice, if that is a shrinkage family
};

// Writes η, without the offset, for the selected rows.
void linear_predictions(const LinearPredictor& linear, const Table& x, const Selection& rows, double* eta);

}  // namespace ridgekit
