#pragma once

#include "rows/rows.hpp"

namespace ridgekit {

// Weighted sums over [X, 1, y] less a shift. Columns j and l below count through [X, y].
struct CrossProducts {
  Matrix sums;  // the upper triangle; of the rows for y, perhaps none
  Vector squares;
  Index predictors = 0;
  WeightCount count = {};

  double weight() const { return sums[predictors][predictors]; }
  double total(Index j) const { return j < predictors ? sums[j][predictors] : sums[predictors][j + 1]; }
};

// One pass over the rows. Refuses bad weights; a bad value shows in its column's squares.
CrossProducts cross_products(const Data& data, Origin origin);

// Adds the sums of further rows, about the same shift.
void merge(CrossProducts& sum, const CrossProducts& more);

}  // namespace ridgekit
