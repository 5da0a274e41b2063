// The cross-product route: one pass over the rows, if that is accurate enough.
#include "moments/cross_products.hpp"
#include "platform/dense.hpp"
#include "platform/threads.hpp"
#include "spectrum/summary.hpp"

namespace ridgekit {
namespace {

// Centring may cancel this much of a sum of squares before the pass is repeated about the true means.
constexpr double kMostCancelled = 16;

// Fills the means and norms. Returns the largest factor by which centring shrank a sum of squares.
double describe(const CrossProducts& products, const Vector& shift, Summary& summary) {
  double cancelled = 1;
  const double share = summary.intercept ? 1 / summary.weight : 0;
  for (Index j = 0; j < std::ssize(shift); ++j) {
    const double raw = products.squares[j], offset = products.total(j) * share;
    const double squares = raw - offset * products.total(j);
    summary.centre[j] = shift[j] + offset;
    summary.remainder[j] = offset - (summary.centre[j] - shift[j]);
    summary.norm[j] = norm_of(squares, summary.centre[j], summary.weight);
    const bool negligible = raw <= square(kConstantShare * shift[j]) * summary.weight;
    if (!negligible && raw > cancelled * squares) cancelled = squares > 0 ? raw / squares : kInfinity;
  }
  return cancelled;
}

void standardize(const CrossProducts& products, Problem& problem) {
  const Summary& summary = problem.summary;
  const Index order = summary.order(), p = summary.predictors, m = summary.targets;
  Vector total(order + m), inverse(order + m);
  for (Index i = 0; i < order + m; ++i) {
    const Index j = i < order ? summary.active[i] : p + i - order;
    total[i] = summary.intercept ? products.total(j) : 0;
    inverse[i] = i < order ? 1 / summary.norm[j] : summary.norm[j] > 0;  // y keeps its units
  }
  problem.system = Matrix::uninitialized(order, order);
  problem.right = Matrix(order, m);
  const int threads = threads_for(32.0 * static_cast<double>(order * (order + m)));
  parallel_blocks(order, 128, threads, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const double* sums = products.sums[summary.active[i]];
      const double offset = total[i] / summary.weight, scale = inverse[i];
      double *row = problem.system[i], *right = problem.right[i];
      std::fill_n(row + i - i % kPadding, kPadding, 0.0);
      std::fill_n(row + padded(order) - kPadding, kPadding, 0.0);
      row[i] = 1;
      for (Index j = i + 1; j < order; ++j) {
        const double correlation = (sums[summary.active[j]] - offset * total[j]) * scale * inverse[j];
        row[j] = std::abs(correlation) < kNoCorrelation ? 0 : correlation;
      }
      for (Index t = 0; t < m; ++t)
        right[t] = (sums[p + 1 + t] - offset * total[order + t]) * scale * inverse[order + t];
    }
  });
}

// The RSS of a nearly exact fit cancels in cross-products, so take it from the residuals r of `ols`,
// less the part of r that the columns still explain.
void measure_residuals(const Data& data, const Matrix& ols, Problem& problem) {
  const Summary& summary = problem.summary;
  const Index p = summary.predictors, m = summary.targets, order = summary.order();
  Matrix coef(p + 1, m);
  std::copy_n(summary.remainder.data() + p, m, coef[p]);
  for (Index i = 0; i < order; ++i) {
    const Index j = summary.active[i];
    for (Index t = 0; t < m; ++t) {
      coef[j][t] = ols[i][t] / summary.norm[j];
      coef[p][t] -= coef[j][t] * summary.remainder[j];
    }
  }
  const Index size = block_rows(block_columns(data));
  const Matrix sums = reduce_parts(  // [X, 1]'r, then r'r
      threads_for(static_cast<double>(data.size() * p) * 4 * static_cast<double>(padded(m))),
      [&](int part, int parts) {
        Matrix result(p + 2, m), block(size, block_columns(data)), residuals(size, m);
        for_blocks(data.size(), size, part, parts, [&](Index first, Index count) {
          read_rows(data, selection(data, first, count), Layout::ones_last(data), summary.centre.data(),
                    block[0], block.stride());
          for (Index i = 0; i < count; ++i) std::copy_n(block[i] + p + 1, m, residuals[i]);
          multiply({count, m, p + 1, rows_of(block), rows_of(coef), into(residuals), Update::subtract});
          multiply({p + 1, m, count, columns_of(block), rows_of(residuals), into(result), Update::add});
          kernels().add_squares(residuals[0], count, 0, m, residuals.stride(), result[p + 1]);
        });
        return result;
      },
      [](Matrix& sum, const Matrix& more) { add(sum, more); });
  Matrix gradient(order, m);
  for (Index i = 0; i < order; ++i) {
    for (Index t = 0; t < m; ++t)
      gradient[i][t] = sums[summary.active[i]][t] / summary.norm[summary.active[i]];
  }
  const Vector explained = solve_and_probe(problem.system, gradient).explained;
  for (Index t = 0; t < m; ++t) {
    problem.rss[t] =
        sums[p + 1][t] - explained[t] - (summary.intercept ? square(sums[p][t]) / summary.weight : 0);
  }
  flush_exact_fits(summary, ols, problem.rss);
}

}  // namespace

bool gram_problem(const Data& data, const Conventions& conventions, Problem& problem, Vector& means) {
  const Index p = data.x.columns, m = data.y.columns;
  means = conventions.intercept ? typical_row(data) : Vector(p + m, 0.0);
  CrossProducts products = cross_products(data, means);
  Summary& summary = problem.summary;
  summary = begin_summary(conventions, p, m, products.count.positive, products.weight());
  double cancelled = describe(products, means, summary);
  if (cancelled > kMostCancelled) {
    means = summary.centre;
    products = cross_products(data, means);
    cancelled = describe(products, means, summary);
  }
  for (Index j = 0; j < p + m; ++j) means[j] += products.total(j) / summary.weight;
  const double rows = summary.effective_rows;
  choose_columns(summary, conventions, rows);
  standardize(products, problem);
  products.sums = {};

  const Index order = summary.order();
  const double limit = condition_limit(rows, p);
  const Probed probed = solve_and_probe(problem.system, problem.right);
  problem.condition =
      order == 0 ? 1 : cancelled * error_growth(rows, static_cast<double>(order)) * probed.inverse_norm;
  if (!(problem.condition <= limit)) return false;
  problem.regular = true;

  problem.rss.assign(m, 0.0);
  kernels().add_squares(probed.solution[0], order, 0, m, probed.solution.stride(), problem.rss.data());
  bool cancels = false;
  for (Index t = 0; t < m; ++t) {
    const double terms = summary.total_squares(t) + problem.rss[t];
    problem.rss[t] = summary.total_squares(t) - probed.explained[t];
    cancels |= !(kPadding * cancelled * terms <= limit * problem.rss[t]);
  }
  if (!cancels) return true;
  // While it is cheap, QR is better still: it also gives the intercept of a nearly exact fit every digit.
  if (rows * square(static_cast<double>(p + m)) < 1e6) return false;
  measure_residuals(data, probed.solution, problem);
  return true;
}

}  // namespace ridgekit
