// A mergeable digest of rows, for data that come in chunks.
#pragma once

#include "ridgekit/data.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

// The R factor of [1, X − shift, y − shift], in O(p²) numbers. Unlike cross-products it does not
// square the condition number, so it stays accurate with no way back to the rows.
struct Moments {
  Moments() = default;
  Moments(Index predictors, Index targets);

  // Both leave the Moments as they were if they throw.
  void update(const Data& data, const Execution& execution = {});
  Moments& operator+=(const Moments& other);

  double weight() const { return triangle[0][0] * triangle[0][0]; }

  Index predictors = 0;
  Index targets = 0;
  Index rows = 0;  // of positive weight
  Vector shift;    // near the means of X, then of y
  Matrix triangle;
  Vector rss;  // per target, the squares that `triangle` has no room for
};

}  // namespace ridgekit
