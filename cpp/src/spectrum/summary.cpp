#include "spectrum/summary.hpp"

#include <algorithm>

#include "platform/dense.hpp"
#include "platform/message.hpp"

namespace ridgekit {

Summary begin_summary(const Conventions& conventions, Index predictors, Index targets, Index rows,
                      double weight) {
  if (rows <= conventions.intercept) {
    fail(Status::too_few_rows, "too few rows: a fit ",
         conventions.intercept ? "with an intercept needs 2" : "needs 1", " of positive weight, got ", rows);
  }
  const Index columns = predictors + targets;
  return {conventions.scale,
          conventions.intercept,
          predictors,
          targets,
          rows,
          static_cast<double>(rows),
          weight,
          Vector(columns, 0.0),
          Vector(columns, 0.0),
          Vector(columns),
          {},
          {}};
}

double norm_of(double squares, double mean, double weight) {
  return squares <= square(kConstantShare * mean) * weight ? 0 : std::sqrt(squares);
}

double stretch_of(const Conventions& conventions, Index predictor, double norm, double rows) {
  if (conventions.divisors) return norm / conventions.divisors[predictor];
  if (conventions.scale == Scale::sd) return std::sqrt(rows - conventions.intercept);
  return conventions.scale == Scale::none ? norm : 1;
}

void choose_columns(Summary& summary, const Conventions& conventions, double rows) {
  summary.active.reserve(summary.predictors);
  summary.stretch.reserve(summary.predictors);
  for (Index j = 0; j < summary.predictors; ++j) {
    if (summary.norm[j] == 0) continue;
    summary.active.push_back(j);
    summary.stretch.push_back(stretch_of(conventions, j, summary.norm[j], rows));
  }
}

double spread_of(const Summary& summary) {
  const auto [shortest, longest] = std::ranges::minmax(summary.stretch);
  return longest / shortest;
}

double noise_of(const Summary& summary, Index j) {
  return std::sqrt(1 + summary.weight * square(summary.centre[j] / summary.norm[j]));
}

double zero_length(const Summary& summary, double noise) {
  const double rows = static_cast<double>(summary.rows), order = static_cast<double>(summary.order());
  return kEpsilon * (2 * noise + 8 * std::sqrt(order) + std::sqrt(rows) / 2);
}

double longest_zero(const Summary& summary) {
  double noise = 1;
  for (const Index j : summary.active) noise = std::max(noise, noise_of(summary, j));
  return zero_length(summary, noise);
}

void flush_exact_fits(const Summary& summary, const Matrix& ols, Vector& rss) {
  Vector terms(summary.targets, 0.0), noise(summary.targets, 0.0);
  for (Index i = 0; i < summary.order(); ++i) {
    const double column_noise = noise_of(summary, summary.active[i]);
    for (Index t = 0; t < summary.targets; ++t) {
      terms[t] += square(ols[i][t]);
      noise[t] += square(ols[i][t] * column_noise);
    }
  }
  for (Index t = 0; t < summary.targets; ++t) {
    const Index j = summary.predictors + t;
    if (summary.norm[j] == 0) {
      rss[t] = 0;
      continue;
    }
    // The residual is itself a combination of the columns and y.
    const double size = terms[t] + square(summary.norm[j]);
    const double noise_share = (noise[t] + square(summary.norm[j] * noise_of(summary, j))) / size;
    const double rounding = size * square(zero_length(summary, std::sqrt(noise_share)));
    // Huge coefficients that merely fit noise must not excuse a residual that matters beside y.
    const double negligible =
        square(summary.norm[j] * std::max(1e-8, zero_length(summary, noise_of(summary, j))));
    if (rss[t] <= std::min(rounding, negligible)) rss[t] = 0;
  }
}

double probe(Index row, Index column) {
  std::uint64_t bits = static_cast<std::uint64_t>(row * kProbes + column + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 31)) * 0xD2511F53CD9E8D57;
  return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
}

// With v = U⁻ᵀz and w = U⁻¹v, ‖w‖² / ‖v‖² is a mean of 1 / λ that the smallest λ dominate.
Probed solve_and_probe(const Matrix& system, const Matrix& right) {
  const Index order = system.rows(), m = right.columns(), start = padded(order);
  Matrix work = augment(system, right, kProbes);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < kProbes; ++j) work[i][start + m + j] = probe(i, j);
  }
  cholesky(work);
  Vector halfway(m + kProbes, 0.0);
  kernels().add_squares(work[0], order, start, m + kProbes, work.stride(), halfway.data());
  back_substitute(work);
  double ends[kProbes] = {}, before = 0, after = 0;
  kernels().add_squares(work[0], order, start + m, kProbes, work.stride(), ends);
  for (Index j = 0; j < kProbes; ++j) before += halfway[m + j], after += ends[j];
  halfway.resize(m);
  return {right_part(work, m), std::move(halfway), after / before};
}

}  // namespace ridgekit
