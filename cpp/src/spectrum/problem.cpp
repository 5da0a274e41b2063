#include "moments/triangle.hpp"
#include "platform/dense.hpp"
#include "platform/message.hpp"
#include "spectrum/decompose.hpp"
#include "spectrum/summary.hpp"

namespace ridgekit {
namespace {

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
// to the 63% of the rows that a bootstrap keeps, or thereabouts.
void discount_repeats(Problem& problem) {
  Summary& summary = problem.summary;
  if (problem.regular || summary.free_rows() > static_cast<double>(summary.order())) return;
  const Spectrum spectrum = decompose(problem, Detail::values).spectrum;
  const double distinct = static_cast<double>(spectrum.rank() + summary.intercept);
  const bool exact =
      std::all_of(spectrum.rss.begin(), spectrum.rss.end(), [](double rss) { return rss == 0; });
  if (exact && distinct > 0.4 * summary.effective_rows)
    summary.effective_rows = std::min(summary.effective_rows, distinct);
}

// Whether tall data are wide but for repeated rows. As many distinct rows as columns is no sign of that:
// it is what a full set of dummies looks like when it determines y.
bool is_resampled_wide(const Data& data, const Summary& summary, WeightedRows& distinct) {
  return merge_repeats(data, summary.order() - 1, distinct) && std::ssize(distinct.rows) > summary.intercept;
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
  if (rows.rows() > order) {
    Matrix triangle(order, start + m);
    fold_all(triangle, rows, false, problem.rss.data(), m);
    rows = std::move(triangle);
  }
  problem.right = right_part(rows, m);
  problem.system = Matrix(order, order);
  for (Index i = 0; i < order; ++i) std::copy_n(rows[i], order, problem.system[i]);
  problem.regular = is_regular(problem);
  return problem;
}

Problem tall_problem(const Data& data, const Conventions& conventions) {
  Vector means;
  Problem problem = gram_problem(data, conventions, means);
  if (problem.regular) return problem;
  const Index rows = problem.summary.rows, p = data.x.columns;
  problem = {};
  if (rows - conventions.intercept < p) {
    problem = wide_problem(data, conventions);
    return problem;
  }
  Moments moments(p, data.y.columns);
  moments.shift = std::move(means);
  absorb(moments, data);
  problem = triangle_problem(moments, conventions, static_cast<double>(rows));
  if (WeightedRows distinct; !problem.regular && is_resampled_wide(data, problem.summary, distinct))
    problem = dual_problem(data, distinct, rows, conventions);
  return problem;
}

}  // namespace

Problem prepare(const Moments& moments, const Conventions& conventions, double effective_rows) {
  Problem problem = triangle_problem(moments, conventions, effective_rows);
  discount_repeats(problem);
  return problem;
}

Problem prepare(const Data& data, const Conventions& conventions) {
  check_shapes(data);
  if (data.size() - conventions.intercept < data.x.columns) return wide_problem(data, conventions);
  return tall_problem(data, conventions);
}

bool solvable(const Problem& problem, double k) {
  const Summary& summary = problem.summary;
  if (problem.regular) return true;
  if (summary.order() == 0) return false;
  if (problem.form == Problem::Form::dual) {
    return dual_growth(problem) <= k * condition_limit(summary.effective_rows, summary.predictors);
  }
  // A component of length σ that should be null adds about σ / k to the coefficients.
  const double longest = *std::max_element(summary.stretch.begin(), summary.stretch.end());
  return longest_zero(summary) <= 1e-9 * k / square(longest);
}

Matrix solve(const Problem& problem, double k) {
  const Summary& summary = problem.summary;
  const Index order = problem.system.rows(), m = summary.targets;
  if (k == kInfinity) return Matrix(summary.order(), m);
  const bool dual = problem.form == Problem::Form::dual;
  const bool factored = problem.form == Problem::Form::triangle;
  Vector penalty(order);
  for (Index i = 0; i < order; ++i)
    penalty[i] = std::min(dual ? k : k / square(summary.stretch[i]), 1 / kLeastSquares);
  Matrix work = augment(problem.system, problem.right, factored ? nullptr : penalty.data());
  if (!factored) {
    cholesky(work);
  } else if (k > 0) {
    // The penalty's rows are the pivots, so that a huge k costs the small coefficients no accuracy.
    Matrix penalised(order, work.columns());
    for (Index i = 0; i < order; ++i) penalised[i][i] = std::sqrt(penalty[i]);
    fold_all(penalised, work, true, nullptr, 0);
    work = std::move(penalised);
  }
  back_substitute(work);
  Matrix solution = right_part(work, m);
  if (dual) return from_dual(problem, solution);
  for (Index i = 0; i < order; ++i) {
    for (double& value : std::span(solution[i], m)) value /= summary.stretch[i];
  }
  return solution;
}

Matrix from_dual(const Problem& problem, const Matrix& weights) {
  const Matrix& z = problem.transposed;
  Matrix result(z.rows(), weights.columns());
  multiply({z.rows(), weights.columns(), weights.rows(), rows_of(z), rows_of(weights), into(result)});
  return result;
}

}  // namespace ridgekit
