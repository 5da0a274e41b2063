// Picks the route, and counts the rows that really carry information.
#include "moments/triangle.hpp"
#include "platform/dense.hpp"
#include "platform/threads.hpp"
#include "spectrum/decompose.hpp"
#include "spectrum/solve.hpp"
#include "spectrum/summary.hpp"

namespace ridgekit {
namespace {

// A bootstrap keeps 63% of the rows, and seldom less than this.
constexpr double kLeastResampled = 0.4;
// A mean below this share of its column's spread is the rounding that centring left.
constexpr double kCentredShare = 1e-10;
// A copy of so few rows is still O(p²).
constexpr Index kMostCopiedRowsPerColumn = 8;

bool is_exact(const Vector& rss) {
  return std::ranges::all_of(rss, [](double value) { return value == 0; });
}

// Moments cannot show repeated rows, but wide data betray them: the fit stays exact while the rank falls
// to about the rows that a bootstrap keeps.
void discount_repeats(Problem& problem) {
  Summary& summary = problem.summary;
  if (problem.regular || summary.free_rows() > static_cast<double>(summary.order())) return;
  const Spectrum spectrum = decompose(problem, Detail::values).spectrum;
  const double distinct = static_cast<double>(spectrum.rank() + summary.intercept);
  if (is_exact(spectrum.rss) && distinct > kLeastResampled * summary.effective_rows)
    summary.effective_rows = std::min(summary.effective_rows, distinct);
}

// Whether tall data would leave no residual freedom but for repeated rows. With about as many distinct rows
// as columns, they might instead be dummies that determine y; those repeat more often than a bootstrap.
bool is_resampled(const Data& data, const Problem& problem, WeightedRows& distinct) {
  const Summary& summary = problem.summary;
  if (problem.regular && (summary.targets == 0 || !is_exact(problem.rss))) return false;
  if (!merge_repeats(data, summary.order() + summary.intercept, distinct)) return false;
  const Index count = std::ssize(distinct.rows);
  return count > summary.intercept &&
         (count < summary.order() || static_cast<double>(count) > kLeastResampled * summary.effective_rows);
}

// Whether a dual with no intercept has a y whose mean is zero.
bool has_centred_y(const Problem& dual, const Vector& weights) {
  const Summary& summary = dual.summary;
  for (Index t = 0; t < summary.targets; ++t) {
    double total = 0;
    for (Index i = 0; i < dual.right.rows(); ++i) total += std::sqrt(weights[i]) * dual.right[i][t];
    if (square(total) > square(kCentredShare) * summary.weight * summary.total_squares(t)) return false;
  }
  return dual.right.rows() > 1;
}

// Data that come centred have spent a row on their means, intercept or not. Counted, that row would make wide
// data look like an exact fit. So it is reflected out like an intercept, which is then known to be 0.
void spend_row_if_centred(const Data& data, const WeightedRows& present, const Conventions& conventions,
                          Problem& problem) {
  if (problem.regular || conventions.intercept || !has_centred_y(problem, present.weights)) return;
  const Index rows = problem.summary.rows;  // passing one more keeps the n₀ that scales the columns
  Problem centred = dual_problem(data, present, rows + 1, {conventions.scale, true, conventions.divisors});
  Summary& summary = centred.summary;
  for (Index j = 0; j < std::ssize(summary.centre); ++j) {
    if (std::abs(summary.centre[j]) * std::sqrt(summary.weight) > kCentredShare * summary.norm[j]) return;
  }
  summary.intercept = false;
  summary.rows = rows;
  summary.effective_rows -= 1;
  std::ranges::fill(summary.centre, 0.0);
  problem = std::move(centred);
}

Problem wide_problem(const Data& data, const Conventions& conventions) {
  WeightedRows present = present_rows(data);
  const Index rows = std::ssize(present.rows);
  Problem problem = dual_problem(data, present, rows, conventions);
  if (WeightedRows distinct; !problem.regular && merge_repeats(data, rows, distinct) &&
                             std::ssize(distinct.rows) > conventions.intercept) {
    problem = {};
    problem = dual_problem(data, present = std::move(distinct), rows, conventions);
  }
  spend_row_if_centred(data, present, conventions, problem);
  return problem;
}

Matrix copy_rows(const Data& data) {
  const Index p = data.x.columns, m = data.y.columns;
  Matrix copy = Matrix::uninitialized(data.size(), p + m + data.weighted());
  const int threads = threads_for(64.0 * static_cast<double>(copy.rows() * copy.columns()));
  parallel_blocks(copy.rows(), block_rows(p), threads, [&](Index first, Index count) {
    const Selection rows = selection(data, first, count);
    kernels().load(data.x, rows, nullptr, copy[first], copy.stride());
    kernels().load(data.y, rows, nullptr, copy[first] + p, copy.stride());
    kernels().load(data.weights, rows, nullptr, copy[first] + p + m, copy.stride());
  });
  return copy;
}

Problem tall_problem(const Data& data, const Conventions& conventions, std::optional<double> k) {
  Vector means;
  Problem problem = gram_problem(data, conventions, means);
  const Index rows = problem.summary.rows, p = data.x.columns;
  if (!problem.regular && rows - conventions.intercept < p) {
    problem = wide_problem(data, conventions);
    return problem;
  }
  if (!problem.regular && k && data.size() <= kMostCopiedRowsPerColumn * p && refinable(problem, *k)) {
    problem.copy = copy_rows(data);
    return problem;
  }
  if (!problem.regular && !prove_dependence(data, problem)) {
    problem = {};
    Moments moments(p, data.y.columns);
    moments.shift = std::move(means);
    absorb(moments, data);
    problem = triangle_problem(moments, conventions, static_cast<double>(rows));
  }
  if (WeightedRows distinct; is_resampled(data, problem, distinct))
    problem = dual_problem(data, distinct, rows, conventions);
  return problem;
}

}  // namespace

Problem prepare(const Moments& moments, const Conventions& conventions, double effective_rows) {
  Problem problem = triangle_problem(moments, conventions, effective_rows);
  discount_repeats(problem);
  return problem;
}

Problem prepare(const Data& data, const Conventions& conventions, std::optional<double> k) {
  check_shapes(data);
  if (data.size() - conventions.intercept < data.x.columns) return wide_problem(data, conventions);
  return tall_problem(data, conventions, k);
}

Data copied_data(const Problem& problem) {
  const Matrix& copy = problem.copy;
  const Index p = problem.summary.predictors, m = problem.summary.targets;
  return {view(copy, 0, p), view(copy, p, m), view(copy, p + m, copy.columns() - p - m)};
}

Problem settle(const Problem& problem) {
  return prepare(copied_data(problem), {problem.summary.scale, problem.summary.intercept});
}

}  // namespace ridgekit
