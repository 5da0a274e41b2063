#include "ridgekit/ols.hpp"

#include <cmath>
#include <numeric>

#include "fit/fitted_rows.hpp"
#include "fit/fitting.hpp"
#include "linalg/dense.hpp"
#include "linalg/svd.hpp"
#include "model/spectrum.hpp"
#include "rows/checks.hpp"
#include "rows/rows.hpp"
#include "runtime/threads.hpp"
#include "select/row_block.hpp"

namespace ridgekit {
namespace {

double squared_row(const Matrix& matrix, Index row) {
  return matrix.empty()
             ? 0
             : std::transform_reduce(matrix[row], matrix[row] + matrix.columns(), matrix[row], 0.0);
}

// Orthonormal columns that span the rows of Z once its columns have unit length. E itself would not do: a
// column that is far longer than those it depends on has next to no share in E's null space.
Matrix unit_row_space(const Basis& basis, const Spectrum& spectrum) {
  Matrix rows = transpose(spectrum.eigenvectors());
  for (Index c = 0; c < spectrum.rank(); ++c) {
    for (Index i = 0; i < basis.order(); ++i) rows[c][i] *= std::sqrt(spectrum.lam[c]) / basis.length[i];
  }
  const Vector lengths = orthogonalize_rows(rows, basis.order());
  scale_rows(rows, [&](Index c) { return 1 / lengths[c]; });
  return transpose(rows, basis.order());
}

// A row's weight in each OLS slope, times that predictor's norm, is a = u · from_u + f · from_f, where u and
// f are the row's Projection. Their columns are orthonormal, so Σaᵢ² is the slope's variance per unit of σ².
struct SlopeWeights {
  explicit SlopeWeights(const Model& model) : unit_variance(model.basis.predictors, 0.0) {
    const Mixing& mixing = model.basis.mixing;
    const Matrix slopes = unit_slopes(model.basis, model.spectrum.eigenvectors());
    from_u = transpose(slopes);
    scale_rows(from_u, [&](Index c) { return 1 / std::sqrt(model.spectrum.lam[c]); });
    from_f = Matrix(mixing.whitening.columns(), model.basis.predictors);
    for (Index i = 0; i < mixing.whitening.rows(); ++i) {
      for (Index c = 0; c < from_f.rows(); ++c) from_f[c][mixing.columns[i]] = mixing.whitening[i][c];
    }
    for (const Matrix* part : {&from_u, &from_f}) {
      for (Index c = 0; c < part->rows(); ++c) {
        for (Index j = 0; j < part->columns(); ++j) unit_variance[j] += square((*part)[c][j]);
      }
    }
  }

  void of(const RowBlock& block, Matrix& a) const {
    block.combine(from_u, a);
    const Matrix& f = block.projection.f;
    if (f.empty()) return;
    multiply({block.rows, a.columns(), f.columns(), rows_of(f), rows_of(from_f), into(a), Update::add});
  }

  Matrix from_u, from_f;
  Vector unit_variance;
};

// The sandwich's sums over some whole clusters, whose rows come in order: a row per target.
class ScoreSums {
 public:
  ScoreSums(Index targets, Index predictors) : squares(targets, predictors), open_(targets, predictors) {}

  // Adds a row's scores, a · e · factor, to those of its cluster.
  void add(const double* a, const double* e, double factor) {
    for (Index t = 0; t < open_.rows(); ++t) {
      double* const sums = open_[t];
      const double error = e[t] * factor;
      for (Index j = 0; j < open_.columns(); ++j) sums[j] += a[j] * error;
    }
  }

  void end_cluster() {
    for (Index t = 0; t < open_.rows(); ++t) {
      double *const sums = open_[t], *const total = squares[t];
      for (Index j = 0; j < open_.columns(); ++j) total[j] += square(std::exchange(sums[j], 0.0));
    }
  }

  void give_up(Index predictor) {
    for (Index t = 0; t < squares.rows(); ++t) squares[t][predictor] = kNaN;
  }

  Matrix squares;

 private:
  Matrix open_;
};

// The sums of squared scores. `starts` has the first row of each cluster, then the end; it is empty for HC3.
Matrix sum_scores(const Model& model, const SlopeWeights& weights, const Data& data,
                  std::span<const Index> starts) {
  const Index p = model.basis.predictors, n = data.size();
  Buffer<Index> targets(model.basis.targets);
  std::iota(targets.begin(), targets.end(), 0);
  const TableRows source(data, model.basis, model.spectrum);
  const ScoredRows scored{source, model.spectrum};
  const double rounding = std::max(source.hat_rounding(), kNullShare);

  const auto sum_part = [&](int part, int parts) {
    const auto boundary = [&](Index share) {  // no cluster is split between threads
      return starts.empty() ? n * share / parts : *std::ranges::lower_bound(starts, n * share / parts);
    };
    const Index begin = boundary(part), end = boundary(part + 1);
    auto next_start = std::ranges::upper_bound(starts, begin);
    RowBlock block(scored, targets);
    Matrix a(block.capacity(), p);
    ScoreSums sums(std::ssize(targets), p);
    for_blocks(end - begin, block.capacity(), 0, 1, [&](Index offset, Index count) {
      block.load(begin + offset, count);
      weights.of(block, a);
      for (Index i = 0; i < count; ++i) {
        if (!std::isfinite(block.slack[i] + squared_row(block.residual, i))) refuse_values(data);
        if (!starts.empty()) {
          sums.add(a[i], block.residual[i], 1);
          if (begin + offset + i + 1 == *next_start) sums.end_cluster(), ++next_start;
        } else if (block.slack[i] > rounding) {
          sums.add(a[i], block.residual[i], 1 / block.slack[i]);
          sums.end_cluster();
        } else {  // h = 1, so e / (1 − h) is 0 / 0. That matters only to the slopes that draw on the row.
          for (Index j = 0; j < p; ++j) {
            if (square(a[i][j]) > rounding * weights.unit_variance[j]) sums.give_up(j);
          }
        }
      }
    });
    return std::move(sums.squares);
  };
  return reduce_parts(threads_for_rows(scored, p + 4 * std::ssize(targets)), sum_part,
                      [](Matrix& sum, const Matrix& more) { add(sum, more); });
}

}  // namespace

// A slope is a linear function of Z's coefficients. It is estimable if that function lies in the row space.
std::vector<bool> estimable(const Model& model, const Execution& execution) {
  const Basis& basis = model.basis;
  std::vector<bool> result(basis.predictors, true);
  if (model.spectrum.rank() == basis.order()) return result;
  require(model.spectrum.has_vectors(),
          "this needs the eigenvectors, so use model_of() and not brief_model_of()");
  const ExecutionScope scope(execution);
  // A sparse E is not written out if its own null space settles the matter. A share there that is not 0 is
  // not 0 at unit length either, and the converse holds while the columns are of like length.
  if (model.spectrum.spread) {
    const Vector shares = unseen_shares(basis, model.spectrum);
    for (Index j = 0; j < basis.predictors; ++j) result[j] = shares[j] == 0;
    if (spread_of(basis) <= kClearOfRounding ||
        std::ranges::none_of(basis.active, [&](Index j) -> bool { return result[j]; }))
      return result;
  }
  Matrix space = model.spectrum.rank() > 0 ? unit_row_space(basis, model.spectrum) : Matrix(basis.order(), 0);
  scale_rows(space, [&](Index i) { return 1 / basis.length[i]; });
  const Matrix seen = unit_slopes(basis, space);
  Vector whole(basis.predictors, 0.0);
  for (const Index j : basis.active) whole[j] = 1;
  for (Index i = 0; i < std::ssize(basis.mixing.columns); ++i)
    whole[basis.mixing.columns[i]] = squared_row(basis.mixing.slopes, i);
  for (Index j = 0; j < basis.predictors; ++j)
    result[j] = whole[j] - squared_row(seen, j) <= kNullShare * std::max(whole[j], 1.0);
  return result;
}

RobustVariances robust_variances(const Model& model, const Data& data, const Clusters& clusters,
                                 const Execution& execution) {
  const ExecutionScope scope(execution);
  const Basis& basis = model.basis;
  check_fitted_rows(model, data, "a robust variance");
  for (Index t = 0; t < basis.targets; ++t) {
    require(model.spectrum.reaches_ols() && model.residual_rows(t) > 0,
            "a robust variance needs an OLS fit that leaves residual degrees of freedom");
  }

  // Only the rows of positive weight are read, and those of a cluster together.
  Data rows = data;
  Buffer<Index> present, order, starts;
  if (data.weighted()) rows.rows = Selection::of(present = present_rows(data).rows);
  if (!clusters.codes.empty()) {
    require(std::ssize(clusters.codes) == data.x.rows, "X has ", data.x.rows, " rows, but there are ",
            clusters.codes.size(), " cluster codes");
    starts = sort_by_code(rows, [&](Index i) { return clusters.codes[rows.rows[i]]; }, clusters.count, order);
    starts.resize(std::unique(starts.begin(), starts.end()) - starts.begin());
    require(starts.size() > 2, "clustered errors need at least 2 clusters, but the rows are all in one");
    if (!order.empty()) rows.rows = Selection::of(order);
  }

  const SlopeWeights weights(model);
  RobustVariances result{sum_scores(model, weights, rows, starts),
                         std::max<Index>(std::ssize(starts) - 1, 0)};
  const std::vector<bool> is_estimable = estimable(model, execution);
  const double g = static_cast<double>(result.clusters), n = static_cast<double>(basis.rows);
  for (Index t = 0; t < basis.targets; ++t) {
    const double rss = model.spectrum.rss[t], dof = model.residual_rows(t);
    const double correction = starts.empty() ? 1 : g / (g - 1) * (n - 1) / dof;
    for (Index j = 0; j < basis.predictors; ++j) {
      double& variance = result.variances[t][j];
      const double classical = rss / dof * weights.unit_variance[j];
      if (rss == 0) variance = 0;  // the residuals are only rounding
      if (!is_estimable[j] || (!starts.empty() && variance < square(kSixDigits) * classical)) variance = kNaN;
      variance *= correction / square(unit_of(basis, j));
    }
  }
  return result;
}

}  // namespace ridgekit
