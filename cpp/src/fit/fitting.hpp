// The steps of a fit, for the entry points that share them. All run within the caller's ExecutionScope.
#pragma once

#include "select/holdout.hpp"
#include "select/select_k.hpp"

namespace ridgekit {

// Reduces the rows, and looks for copies among them.
Problem pose(const Data& data, const Scaling& scaling, Demand demand = {}, ShiftedSums* known = nullptr);
Problem pose(const Moments& moments, const Scaling& scaling);

// Selects k and solves. `data` is null if the rows are gone.
Fit fit_problem(Problem&& problem, const Choice& choice, const Data* data, const Tuning& tuning = {});
Fit fit_rows(const Data& data, const Choice& choice, const FitOptions& options);

// A model with room for this many estimates.
Model blank_model(Basis basis, Spectrum spectrum, Index estimates);
// Sets one of them from k or, if there are any, from column `from` of a family's `factors`.
void set_estimate(Model& model, Index estimate, double k, const Matrix& factors = {}, Index from = 0);

// PRESS, the weighted sum of squared leave-one-out residuals, for each estimate.
Vector leave_one_out_sums(const Model& model, const RowSource& rows);

}  // namespace ridgekit
