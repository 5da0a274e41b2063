#include "ridgekit/diagnose.hpp"

#include <cmath>
#include <numeric>

#include "fit/fitting.hpp"
#include "linalg/dense.hpp"
#include "linalg/svd.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// An entry of the projector on the null space links two columns if it is well above the promised error.
constexpr double kLinked = 20 * kPromisedError;

void check_columns(Index columns) {
  if (columns > kMaxDiagnosedColumns) {
    fail(Status::too_large, "diagnostics of ", columns, " columns are too large: the limit is ",
         kMaxDiagnosedColumns);
  }
}

// E diag(weights) E'.
Matrix recombine(const Matrix& vectors, const Vector& weights) {
  Matrix right = transpose(vectors);
  scale_rows(right, [&](Index c) { return weights[c]; });
  return product(vectors, right);
}

// The null space's projector, I − EE', is block diagonal, with a block for each separate dependence.
std::vector<std::vector<Index>> find_dependencies(const Spectrum& spectrum) {
  const Matrix kept = recombine(spectrum.vectors, Vector(spectrum.rank(), 1.0));
  std::vector<bool> waiting(kept.rows());
  for (Index j = 0; j < kept.rows(); ++j) waiting[j] = 1 - kept[j][j] > kNullShare;
  std::vector<std::vector<Index>> groups;
  for (Index seed = 0; seed < kept.rows(); ++seed) {
    if (!waiting[seed]) continue;
    waiting[seed] = false;
    std::vector<Index> group{seed};
    for (std::size_t next = 0; next < group.size(); ++next) {
      for (Index j = seed + 1; j < kept.rows(); ++j) {
        if (!waiting[j] || std::abs(kept[group[next]][j]) <= kLinked) continue;
        waiting[j] = false;
        group.push_back(j);
      }
    }
    std::ranges::sort(group);
    groups.push_back(std::move(group));
  }
  return groups;
}

// Dropping column j lowers R² by β̂ⱼ² / (VIFⱼ · y'y), in correlation form.
void relate_to_y(Diagnosis& d) {
  d.r2 = d.theil = kNaN;
  if (d.basis.targets == 0 || d.basis.total_squares(0) == 0) return;
  const double total = d.basis.total_squares(0);
  const Matrix ols = product(d.spectrum.vectors, d.spectrum.alpha);
  d.theil = d.r2 = 1 - d.spectrum.rss[0] / total;
  for (Index j = 0; j < d.basis.order(); ++j) d.theil -= square(ols[j][0]) / (d.vif[j] * total);
}

Diagnosis diagnose_problem(const Problem& problem) {
  require(problem.basis.targets <= 1, "diagnostics take one response, but y has ", problem.basis.targets,
          " columns");
  require(problem.basis.order() > 0, "every column of X is constant, so there is nothing to diagnose");
  Diagnosis d{};
  Model ols =
      blank_model(problem.basis, decompose(problem.basis, problem.reduction, Detail::vectors).spectrum, 1);
  set_estimate(ols, 0, 0);
  const Matrix vif = variance_inflation(ols);
  d.basis = std::move(ols.basis);
  d.spectrum = std::move(ols.spectrum);
  if (d.spectrum.spread) d.spectrum.vectors = d.spectrum.eigenvectors(), d.spectrum.spread = {};
  const Spectrum& spectrum = d.spectrum;
  const Index order = d.basis.order();
  const double p = static_cast<double>(order), n = d.basis.sample_size;

  const Gram* gram = std::get_if<Gram>(&problem.reduction.form);
  d.correlation = gram ? gram->system : recombine(spectrum.vectors, spectrum.lam);
  double off_diagonal = 0;
  for (Index i = 0; i < order; ++i) {
    d.correlation[i][i] = 1;
    for (Index j = i + 1; j < order; ++j) {
      d.correlation[j][i] = d.correlation[i][j] = std::clamp(d.correlation[i][j], -1.0, 1.0);
      off_diagonal += 2 * square(d.correlation[i][j]);
    }
    d.vif.push_back(vif[0][d.basis.active[i]]);
  }
  if (spectrum.rank() < order) d.dependencies = find_dependencies(spectrum);
  for (const std::vector<Index>& group : d.dependencies) {
    for (const Index j : group) d.vif[j] = kInfinity;
  }
  d.eigenvalues = spectrum.lam;
  d.eigenvalues.resize(order, 0.0);
  for (const double lam : d.eigenvalues) {
    d.log_determinant += std::log(lam);
    d.sum_inverse_eigenvalues += 1 / lam;
  }
  d.condition_number = std::sqrt(d.eigenvalues.front() / d.eigenvalues.back());
  d.red = order > 1 ? std::sqrt(off_diagonal / (p * (p - 1))) : kNaN;
  d.farrar_glauber =
      spectrum.rank() < order ? kInfinity : std::max(0.0, -(n - 1 - (2 * p + 5) / 6) * d.log_determinant);
  relate_to_y(d);
  return d;
}

}  // namespace

Diagnosis diagnose(const Data& data, const Execution& execution) {
  require(data.levels.count == 0, "a diagnosis cannot absorb an effect");
  const ExecutionScope scope(execution);
  check_columns(data.x.columns);
  return diagnose_problem(pose(data, {Scale::correlation}));
}

Diagnosis diagnose(const Moments& moments, const Execution& execution) {
  const ExecutionScope scope(execution);
  check_columns(moments.predictors);
  return diagnose_problem(pose(moments, {Scale::correlation}));
}

// GVIF = det R_TT · det (R⁻¹)_TT, for the term's columns T. The two blocks are AA' for A = E_T Λ^½ and E_T
// Λ^−½, so each determinant is the product of A's squared singular values.
double term_vif(const Diagnosis& diagnosis, std::span<const Index> columns, const Execution& execution) {
  const ExecutionScope scope(execution);
  const Spectrum& spectrum = diagnosis.spectrum;
  require(!columns.empty(), "a term needs a column");
  for (const Index j : columns) {
    require(j >= 0 && j < diagnosis.basis.order(), "there is no column ", j);
    require(std::ranges::count(columns, j) == 1, "the term has column ", j, " twice");
    if (std::isinf(diagnosis.vif[j])) return kInfinity;
  }
  double log_gvif = 0;
  for (const double power : {0.5, -0.5}) {
    Matrix rows(std::ssize(columns), spectrum.rank());
    for (Index c = 0; c < spectrum.rank(); ++c) {
      const double scale = std::pow(spectrum.lam[c], power);
      for (Index i = 0; i < rows.rows(); ++i) rows[i][c] = spectrum.vectors[columns[i]][c] * scale;
    }
    for (const double length : orthogonalize_rows(rows, spectrum.rank())) log_gvif += 2 * std::log(length);
  }
  return std::exp(log_gvif / static_cast<double>(columns.size()));
}

// A factor of [1, X] is the row of means above the centred factor Λ^½ E'. Rows of zeros complete it
// under exact dependence, and a null vector then takes all the variance of the terms in it.
Belsley belsley(const Diagnosis& diagnosis, const Execution& execution) {
  const ExecutionScope scope(execution);
  const Basis& basis = diagnosis.basis;
  const Spectrum& spectrum = diagnosis.spectrum;
  const Index terms = basis.order() + 1, rank = spectrum.rank() + 1;
  Matrix rows(rank, terms);
  rows[0][0] = 1;
  for (Index i = 0; i < basis.order(); ++i) {
    const Index j = basis.active[i];
    const double mean = std::sqrt(basis.weight) * basis.centre[j], length = std::hypot(mean, basis.norm[j]);
    rows[0][i + 1] = mean / length;
    for (Index c = 1; c < rank; ++c)
      rows[c][i + 1] = std::sqrt(spectrum.lam[c - 1]) * spectrum.vectors[i][c - 1] * basis.norm[j] / length;
  }
  const Vector lengths = orthogonalize_rows(rows, terms);

  Belsley result{Vector(terms, kInfinity), Matrix(terms, terms)};
  for (Index c = 0; c < rank; ++c) result.condition_indices[c] = lengths[0] / lengths[c];
  for (Index j = 0; j < terms; ++j) {
    double variance = 0, seen = 0;
    for (Index c = 0; c < rank; ++c) {
      seen += square(rows[c][j] / lengths[c]);
      variance += result.variance_proportions[c][j] = square(rows[c][j] / square(lengths[c]));
    }
    const bool dependent = rank < terms && (j > 0 ? std::isinf(diagnosis.vif[j - 1]) : 1 - seen > kLinked);
    for (Index c = 0; c < terms; ++c) {
      double& proportion = result.variance_proportions[c][j];
      proportion = dependent ? (c >= rank) / static_cast<double>(terms - rank) : proportion / variance;
    }
  }
  return result;
}

}  // namespace ridgekit
