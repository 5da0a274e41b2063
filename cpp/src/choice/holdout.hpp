// Errors on rows that a fit has not seen: left out one at a time, or a fold at a time.
//
// With t = 1 − δ and g = Λ^½ α̂, a row's residual is e(0) + Σ u g t, and 1 − h is slack + Σ u² t.
// So two matrix products give both for many k at once.
#pragma once

#include <functional>

#include "ridgekit/fit.hpp"
#include "spectrum/projection.hpp"

namespace ridgekit {

// Whose rows a RowSource holds.
enum class Rows {
  unseen,
  fitted,
  interpolated,  // fitted, with as many components as free rows: every slack is 0
};

inline Rows fitted_rows(const Summary& summary, const Spectrum& spectrum) {
  return static_cast<double>(spectrum.rank()) >= summary.free_rows() ? Rows::interpolated : Rows::fitted;
}

// One thread's block of rows, and what follows from it for some of the targets.
class RowBlock {
 public:
  RowBlock(const RowSource& source, const Spectrum& spectrum, std::span<const Index> targets, Rows kind);

  Index capacity() const { return projection.u.rows(); }
  void load(Index first, Index count);
  // out = u · weights, and out = u² · weights.
  void combine(const Matrix& weights, Matrix& out) const;
  void combine_squares(const Matrix& weights, Matrix& out) const;

  Index rows = 0;
  Projection projection;
  Matrix signal;           // g: a column per chosen target
  Matrix residual;         // at k = 0
  Vector slack;            // 1 − h at k = 0
  double least_slack = 1;  // as a share of its value at k = ∞, over rows that have any

 private:
  void measure_slack(Index row, Index first);
  void drop_rounding(Index row);

  const RowSource& source_;
  const Spectrum& spectrum_;
  std::span<const Index> targets_;
  Rows kind_;
  Matrix squares_, scratch_;
};

// How many threads a pass over the rows deserves, at `products` multiplications per entry of u.
int parts_for(const RowSource& source, const Spectrum& spectrum, Index products);

// t for each component (row) and k (column). A k of 0 is replaced by one just above, which gives the
// limit for rows that the fit interpolates.
Matrix lost_at(const Spectrum& spectrum, std::span<const double> ks);

struct HoldoutErrors {
  Matrix sums;  // of weighted squares: a row per target, a column per column of `lost`
  double least_slack = 1;
};
HoldoutErrors holdout_errors(const RowSource& source, const Spectrum& spectrum,
                             std::span<const Index> targets, const Matrix& lost, Rows kind);

// The k of least error, per target.
Vector leave_one_out_k(const RowSource& source, const Spectrum& spectrum, double free_rows);
Vector cross_validated_k(const Data& data, const Summary& summary, const Folds& folds);

// The global minima over [0, ∞] of rational functions of k whose poles lie in [−farthest, −nearest].
// `curves` gives their values, and may report a nearer pole.
using Curves =
    std::function<Matrix(std::span<const double> ks, std::span<const Index> targets, double& nearest)>;
Vector minimize_curves(const Curves& curves, Index targets, double nearest, double farthest);

}  // namespace ridgekit
