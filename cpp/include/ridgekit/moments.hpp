// A mergeable digest of rows, for data that come in chunks.
#pragma once

#include <memory>
#include <vector>

#include "ridgekit/data.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

// The R factor of √w · [1, X − shift, y − shift]. Unlike cross-products it does not square the condition
// number, so it stays accurate with no way back to the rows.
struct RowFactor {
  RowFactor() = default;
  RowFactor(Index predictors, Index targets);

  double weight() const { return triangle[0][0] * triangle[0][0]; }

  Index predictors = 0;
  Index targets = 0;
  Index rows = 0;  // of positive weight
  Vector shift;    // near the means of X, then of y
  Matrix triangle;
  Vector rss;  // per target, the squares that `triangle` has no room for
};

struct KeptChunk;  // private to the library

// O(p²) numbers that give the same fit as the rows. Up to four rows per column are kept as they are, since
// with so few it matters whether some are copies. After that only their factor is.
struct Moments {
  Moments() = default;
  Moments(Index predictors, Index targets);

  // Both leave the Moments as they were if they throw.
  void update(const Data& data, const Execution& execution = {});
  Moments& operator+=(const Moments& other);

  // The same rows, with only some of the targets.
  Moments of_targets(std::span<const Index> kept) const;

  bool keeps_rows() const { return factor.triangle.empty(); }

  Index predictors = 0;
  Index targets = 0;
  Index rows = 0;  // of positive weight
  std::vector<std::shared_ptr<const KeptChunk>> chunks;
  RowFactor factor;
};

}  // namespace ridgekit
