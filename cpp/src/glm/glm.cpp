// The public entry points for one problem.
#include <cmath>

#include "glm/estimator.hpp"
#include "linalg/dense.hpp"
#include "rows/sparse_rows.hpp"
#include "runtime/memory.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// A failure of the data, and not of this choice, is thrown.
void add_estimate(GlmEstimator& estimator, const Choice& choice, GlmComparison& result) {
  GlmFit& fit = result.fits.emplace_back();
  std::string& reason = result.undefined.emplace_back();
  double& mse = result.mse.emplace_back(kNaN);
  try {
    fit = estimator.estimate(choice, true);
    mse = estimator.plug_in_mse();
  } catch (const Error& error) {
    const Status status = error.status();
    if (!dynamic_cast<const UndefinedRule*>(&error) && status != Status::separated &&
        status != Status::no_convergence)
      throw;
    reason = error.what();
    fit.k = fit.edf = fit.deviance = fit.cv_error = kNaN;
  }
}

// Steps down until the deviance has all but stopped falling.
void add_default_path(GlmEstimator& estimator, const Glm& glm, GlmComparison& result) {
  constexpr double kStepsPerDecade = 6, kLeastFall = 1e-4;
  constexpr Index kMostSteps = 100;
  Newton& newton = estimator.newton();
  const double most = 25 * k_range(newton, 0, Method::automatic).most;
  const bool has_maximum = estimator.likelihood().status == Status::ok;
  if (estimator.can_linearize()) estimator.linearized();  // now, since it moves Newton's method to k = 0
  for (Index step = 0; step < kMostSteps && most > 0; ++step) {
    add_estimate(estimator, most * std::pow(10, -static_cast<double>(step) / kStepsPerDecade), result);
    if (!result.undefined.back().empty()) break;
    const double deviance = result.fits.back().deviance, fallen = result.fits.front().deviance - deviance;
    const double left = has_maximum ? std::abs(deviance - estimator.likelihood().deviance)
                                    : newton.removable_shares()[0] * deviance;
    if (left <= kLeastFall * fallen || (!glm.one_step && is_saturated(newton, 0))) break;
  }
  if (has_maximum) add_estimate(estimator, 0.0, result);
  std::ranges::reverse(result.fits), std::ranges::reverse(result.undefined), std::ranges::reverse(result.mse);
}

// A column's centre is taken off the sum afterwards, unless that would cost η three digits.
void predict_sparse(const LinearPredictor& linear, const Data& data, double* eta) {
  const auto& [coef, centre, at_centre] = linear;
  const ShiftedRows x(data.x, centre.data(),
                      [&](Index j) { return std::abs(linear.coef[j] * linear.centre[j]) > 1e3; });
  const double start = at_centre - std::transform_reduce(coef.begin(), coef.end(), x.implicit.begin(), 0.0);
  parallel_blocks(data.size(), 4096, threads_for_entries(data), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      double sum = 0;
      x.for_row(data.rows[i], [&](Index j, double value) { sum += value * linear.coef[j]; });
      if (!std::isfinite(eta[i] = start + sum)) refuse_values(data);
    }
  });
}

}  // namespace

double LinearPredictor::intercept() const {
  return at_centre - std::transform_reduce(coef.begin(), coef.end(), centre.begin(), 0.0);
}

GlmFit fit_glm(const Data& data, const Glm& glm, const Choice& choice, const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  const SpareScope reuse;
  const auto fit_with = [&](const Choice* only_choice) {
    GlmEstimator estimator(data, glm, options, only_choice);
    GlmFit fit = estimator.estimate(choice);
    if (glm.wants_likelihood) fit.likelihood = estimator.likelihood();
    return fit;
  };
  try {
    return fit_with(&choice);
  } catch (const Error& error) {  // a fold can be separated where all the rows are not
    const bool may_mend = error.status() == Status::no_convergence || error.status() == Status::separated;
    if (!may_mend || !can_fall_back(data, glm, choice, options.solver)) throw;
  }
  return fit_with(nullptr);
}

GlmComparison compare_glm(const Data& data, const Glm& glm, std::span<const Choice> rules,
                          const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  GlmEstimator estimator(data, glm, options);
  GlmComparison result;
  for (const Choice& rule : rules) add_estimate(estimator, rule, result);
  return result;
}

GlmComparison path_glm(const Data& data, const Glm& glm, std::span<const double> ks,
                       const FitOptions& options) {
  if (!ks.empty()) return compare_glm(data, glm, std::vector<Choice>(ks.begin(), ks.end()), options);
  const ExecutionScope scope(options.execution);
  GlmEstimator estimator(data, glm, options);
  GlmComparison result;
  add_default_path(estimator, glm, result);
  return result;
}

void linear_predictions(const LinearPredictor& linear, const Table& x, const Selection& rows, double* eta) {
  const Data data{.x = x, .rows = rows};
  if (x.sparse) return predict_sparse(linear, data, eta);
  const Index p = x.columns, size = std::min(data.size(), block_rows(p));
  Vector slopes = linear.coef;
  slopes.resize(padded(p), 0.0);
  const int parts = threads_for(32.0 * static_cast<double>(data.size() * (p + 8)));
  team(parts, [&](int part) {
    Matrix block(size, p);
    Vector sums(padded(size));
    for_blocks(data.size(), size, part, parts, [&](Index first, Index count) {
      linalg_kernels().load(x, selection(data, first, count), linear.centre.data(), block[0], block.stride());
      glm_kernels().row_products(rows_of(block), count, p, slopes.data(), sums.data());
      for (Index i = 0; i < count; ++i) {
        if (!std::isfinite(eta[first + i] = linear.at_centre + sums[i])) refuse_values(data);
      }
    });
  });
}

void predict(const LinearPredictor& linear, const Table& x, const Table& offset, double* eta,
             const Execution& execution) {
  const ExecutionScope scope(execution);
  require(x.columns == std::ssize(linear.coef) && linear.centre.size() == linear.coef.size(), "the fit has ",
          linear.coef.size(), " predictors, but X has ", x.columns, " columns");
  require(offset.columns == 0 || (offset.columns == 1 && offset.rows == x.rows), "X has ", x.rows,
          " rows, so the offset must be one column of that length");
  if (x.rows == 0) return;
  linear_predictions(linear, x, {}, eta);
  if (offset.columns == 0) return;
  Vector known(x.rows);
  linalg_kernels().load(offset, {.count = x.rows}, nullptr, known.data(), 1);
  for (Index i = 0; i < x.rows; ++i) {
    if (!std::isfinite(known[i])) throw BadValue("offset", i, 0, known[i]);
    eta[i] += known[i];
  }
}

void to_means(Family family, std::span<double> eta) {
  const Index whole = std::ssize(eta) & -kPadding;
  double tail[kPadding] = {};
  std::copy(eta.begin() + whole, eta.end(), tail);
  glm_kernels().to_means(family, whole, eta.data());
  glm_kernels().to_means(family, kPadding, tail);
  std::copy_n(tail, std::ssize(eta) - whole, eta.begin() + whole);
}

void unit_deviances(Family family, std::span<const double> y, std::span<const double> eta, double huber_scale,
                    double* deviances) {
  require(y.size() == eta.size(), "there are ", y.size(), " responses, but ", eta.size(), " predictions");
  GlmResponses rows({family}, false, std::ssize(y), 1);
  std::ranges::copy(y, rows.y.begin()), std::ranges::copy(eta, rows.eta.begin());
  std::ranges::fill(rows.weights, 1.0);
  rows.set_huber(0, huber_scale, 0);
  rows.saturate();
  LossSums sums;
  Vector values(rows.y.size());
  glm_kernels().losses(rows.run(), rows.eta.data(), nullptr, values.data(), sums);
  std::transform(values.begin(), values.begin() + rows.rows, deviances,
                 [](double value) { return std::max(value, 0.0); });
}

}  // namespace ridgekit
