// The figures that need eigenvectors: variances of coefficients and of fitted values, and PRESS.
#include <cmath>
#include <numeric>

#include "fit/fitted_rows.hpp"
#include "fit/fitting.hpp"
#include "linalg/dense.hpp"
#include "model/spectrum.hpp"
#include "rows/checks.hpp"
#include "rows/rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// λ times the variance of each α̂(k), per unit of error variance: a column per estimate.
Matrix relative_variances(const Model& model, Covariance covariance) {
  require(model.spectrum.has_vectors(),
          "this needs the eigenvectors, so use model_of() and not brief_model_of()");
  return covariance == Covariance::sandwich ? squared_entries(model.kept) : model.kept;
}

// An eigenvalue that is off by `blur` moves a sandwich variance, λ / (λ + k)², by up to blur / k².
void check_blur(const Model& model, Index estimate, double variance) {
  if (model.spectrum.reaches_ols() ||
      kClearOfRounding * model.spectrum.blur <= variance * square(model.k[estimate]))
    return;
  fail(Status::dependent_columns,
       "the columns are too nearly dependent for this fit's cross-products to give its standard errors; a "
       "fit through Moments gives them");
}

// The variance of each slope times its predictor's norm. The unpenalised columns add (F'F)⁻¹, since their
// coefficients at b = 0 are independent of b.
Matrix unit_length_variances(const Model& model, Covariance covariance) {
  const Basis& basis = model.basis;
  const Spectrum& spectrum = model.spectrum;
  const Index rank = spectrum.rank();
  Matrix weights = relative_variances(model, covariance);
  scale_rows(weights, [&](Index c) { return 1 / spectrum.lam[c]; });
  Matrix variances = squared_slopes_times(basis, spectrum, weights);
  const Vector reaches = squared_reaches(basis);
  // In the null space the data say nothing, and the posterior variance is the prior's, 1 / k.
  const bool has_prior = covariance == Covariance::posterior && rank < basis.order();
  const Vector unseen = has_prior ? unseen_shares(basis, spectrum) : Vector(basis.predictors, 0.0);
  for (Index j = 0; j < basis.predictors; ++j) {
    for (Index e = 0; e < model.estimates() && reaches[j] > 0; ++e) {
      if (covariance == Covariance::sandwich && model.k[e] < kInfinity)
        check_blur(model, e, variances[j][e] / reaches[j]);
      if (unseen[j] > 0) variances[j][e] += unseen[j] * reaches[j] / model.k[e];
    }
  }
  const Matrix& whitening = basis.mixing.whitening;
  for (Index i = 0; i < whitening.rows(); ++i) {
    const double own =
        std::transform_reduce(whitening[i], whitening[i] + whitening.columns(), whitening[i], 0.0);
    for (double& variance : std::span(variances[basis.mixing.columns[i]], model.estimates())) variance += own;
  }
  return transpose(variances);
}

// The model's 1 − f for some estimates. Where k is 0 it has the stand-in of lost_at().
Matrix lost_of(const Model& model, std::span<const Index> estimates) {
  const double zero = 0;
  const Matrix limit = lost_at(model.spectrum, {&zero, 1});
  Matrix lost(model.spectrum.rank(), std::ssize(estimates));
  for (Index c = 0; c < lost.rows(); ++c) {
    for (Index e = 0; e < lost.columns(); ++e) {
      const double share = model.lost[c][estimates[e]];
      lost[c][e] = share == 0 ? limit[c][0] : share;
    }
  }
  return lost;
}

}  // namespace

Matrix unit_variances(const Model& model, Covariance covariance) {
  Matrix variances = unit_length_variances(model, covariance);
  for (Index e = 0; e < variances.rows(); ++e) {
    for (Index j = 0; j < variances.columns(); ++j) variances[e][j] /= square(unit_of(model.basis, j));
  }
  return variances;
}

Matrix variance_inflation(const Model& model) {
  Matrix variances = unit_length_variances(model, Covariance::sandwich);
  for (Index e = 0; e < variances.rows(); ++e) {
    for (const Index j : model.basis.mixing.columns) variances[e][j] *= model.basis.norm[j] > 0;
  }
  return variances;
}

void row_variances(const Model& model, Covariance covariance, const Table& x, double* variances,
                   const Execution& execution) {
  row_variances(model, covariance, x, Table{}, variances, execution);
}

void row_variances(const Model& model, Covariance covariance, const Table& x, const Table& levels,
                   double* variances, const Execution& execution) {
  const ExecutionScope scope(execution);
  const Index estimates = model.estimates();
  require(x.columns == model.basis.predictors, "the fit has ", model.basis.predictors,
          " predictors, but X has ", x.columns, " columns");
  if (x.rows == 0) return;
  const Matrix weights = relative_variances(model, covariance);
  const Data data{.x = x, .levels = {levels, std::ssize(model.basis.level_weights)}};
  const TableRows source(data, model.basis, model.spectrum);
  const ScoredRows scored{source, model.spectrum};
  const int parts = threads_for_rows(scored, estimates);
  team(parts, [&](int part) {
    RowBlock block(scored, {});
    Matrix sums(block.capacity(), estimates);
    for_blocks(x.rows, block.capacity(), part, parts, [&](Index first, Index count) {
      block.load(first, count);
      block.combine_squares(weights, sums);
      for (Index i = 0; i < count; ++i) {
        if (!std::isfinite(block.slack[i])) refuse_values(data);
        for (Index e = 0; e < estimates; ++e)
          variances[(first + i) * estimates + e] = block.projection.share[i] + sums[i][e];
      }
    });
  });
}

Vector leave_one_out_sums(const Model& model, const RowSource& rows) {
  const bool one_target = model.basis.targets == 1;
  Vector sums(model.estimates());
  for (const TargetGroup& group : group_targets(model.basis, model.spectrum, Counting::if_exact)) {
    Buffer<Index> estimates = one_target ? Buffer<Index>(model.estimates()) : group.targets;
    if (one_target) std::iota(estimates.begin(), estimates.end(), 0);
    const HoldoutErrors errors =
        holdout_errors({rows, model.spectrum, &group.count}, group.targets, lost_of(model, estimates),
                       one_target ? Pairing::crossed : Pairing::paired);
    for (Index e = 0; e < std::ssize(estimates); ++e) sums[estimates[e]] = errors.sums[0][e];
  }
  return sums;
}

void check_fitted_rows(const Model& model, const Data& data, const char* figure) {
  const Basis& basis = model.basis;
  check_shapes(data);
  require(model.spectrum.has_vectors(), figure,
          " needs the eigenvectors, so use model_of() and not brief_model_of()");
  require(data.x.columns == basis.predictors && data.y.columns == basis.targets, "the fit has ",
          basis.predictors, " predictors and ", basis.targets, " targets, but the data have ", data.x.columns,
          " and ", data.y.columns);
  const Index rows = data.weighted() ? std::ssize(present_rows(data).rows) : data.size();
  require(rows == basis.rows, figure, " needs the ", basis.rows, " rows that were fitted, got ", rows);
}

Vector press(const Model& model, const Data& data, const Execution& execution) {
  const ExecutionScope scope(execution);
  check_fitted_rows(model, data, "PRESS");
  check_values(data);
  return leave_one_out_sums(model, TableRows(data, model.basis, model.spectrum));
}

}  // namespace ridgekit
