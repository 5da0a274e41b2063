#include "moments/triangle.hpp"
#include "platform/dense.hpp"
#include "platform/message.hpp"
#include "platform/threads.hpp"
#include "spectrum/decompose.hpp"
#include "spectrum/solve.hpp"
#include "spectrum/summary.hpp"

namespace ridgekit {
namespace {

// A bootstrap keeps 63% of the rows, and seldom less than this.
constexpr double kLeastResampled = 0.4;
// A copy of so few rows is still O(p²).
constexpr Index kMostCopiedRowsPerColumn = 8;

bool is_exact(const Vector& rss) {
  return std::ranges::all_of(rss, [](double value) { return value == 0; });
}

Summary summary_of(const Moments& moments, const Conventions& conventions, double effective_rows) {
  const double weight = moments.rows > 0 ? moments.weight() : 0;
  Summary summary = begin_summary(conventions, moments.predictors, moments.targets, moments.rows, weight);
  summary.effective_rows = effective_rows;
  if (!(summary.free_rows() > 0))
    fail(Status::too_few_rows, "too few rows: the effective number is ", effective_rows);
  const Vector squares = centred_squares(moments);
  for (Index j = 0; j < std::ssize(squares); ++j) {
    const double mean = moments.shift[j] + mean_offset(moments, j);
    if (!std::isfinite(squares[j] + mean)) fail(Status::not_finite, "the rows hold NaN or infinite values");
    if (conventions.intercept) {
      summary.centre[j] = mean;
      summary.remainder[j] = mean_offset(moments, j) - (mean - moments.shift[j]);
    }
    summary.norm[j] =
        norm_of(squares[j] + (conventions.intercept ? 0 : weight * square(mean)), summary.centre[j], weight);
  }
  choose_columns(summary, conventions, effective_rows);
  return summary;
}

// Whether R is so far from singular that no component can be rounding noise. ‖R⁻¹z‖² estimates Σ 1/λ.
// If so, exact fits are recognised here too.
bool is_regular(Problem& problem) {
  const Summary& summary = problem.summary;
  const Index order = summary.order(), m = summary.targets, start = padded(order);
  Matrix work = augment_with_probes(problem.system, problem.right);
  double lengths[kProbes] = {};
  back_substitute(work);
  kernels().add_squares(work[0], order, start + m, kProbes, work.stride(), lengths);
  const double most = 1 / square(1e3 * longest_zero(summary));
  if (!std::ranges::all_of(lengths, [=](double length) { return length < most; })) return false;
  flush_exact_fits(summary, right_part(work, m), problem.rss);
  return true;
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

Problem wide_problem(const Data& data, const Conventions& conventions) {
  WeightedRows present = present_rows(data);
  const Index rows = std::ssize(present.rows);
  Problem problem = dual_problem(data, present, rows, conventions);
  if (problem.regular || !merge_repeats(data, rows, present)) return problem;
  if (std::ssize(present.rows) <= conventions.intercept) return problem;
  problem = {};
  return dual_problem(data, present, rows, conventions);
}

Problem triangle_problem(const Moments& moments, const Conventions& conventions, double effective_rows) {
  Problem problem;
  problem.form = Problem::Form::triangle;
  problem.summary = summary_of(moments, conventions, effective_rows);
  const Summary& summary = problem.summary;
  const Index p = summary.predictors, m = summary.targets, order = summary.order(), start = padded(order);

  // [Z₁ | y] in the rows of R. Without an intercept the first of them, which holds the means, stays.
  const Index skipped = conventions.intercept;
  Matrix rows(p + 1 - skipped, start + m);
  for (Index i = 0; i < rows.rows(); ++i) {
    const double* from = moments.triangle[i + skipped];
    const auto entry = [&](Index j) {
      return from[j + 1] + (i + skipped == 0 ? from[0] * moments.shift[j] : 0);
    };
    for (Index j = 0; j < order; ++j) rows[i][j] = entry(summary.active[j]) / summary.norm[summary.active[j]];
    for (Index t = 0; t < m; ++t) rows[i][start + t] = summary.norm[p + t] > 0 ? entry(p + t) : 0;
  }
  problem.rss = moments.rss;
  fold_surplus(rows, order, problem.rss);
  problem.right = right_part(rows, m);
  problem.system = Matrix(order, order);
  for (Index i = 0; i < order; ++i) std::copy_n(rows[i], order, problem.system[i]);
  problem.regular = is_regular(problem);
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
