// Which coefficients are shrunk, and by how much. The penalty is k Σ fⱼbⱼ².
#pragma once

#include <vector>

#include "ridgekit/matrix.hpp"

namespace ridgekit {

// Penalises the coefficients of X[:, columns] · matrix in place of those of X[:, columns].
struct Recoding {
  std::vector<Index> columns;
  std::vector<double> matrix;  // square and row-major; empty for the dummies of a category
  // Only for such dummies: the columns whose sum is that of all its levels' dummies, unless that is the
  // intercept. For x times a category, it is x.
  std::vector<Index> whole = {};
};

// Results are always in X's own columns. Under Scale::none only the factors are used.
struct Penalty {
  // f, per column; empty means all 1. 0 leaves a column unpenalised, and infinity leaves it out.
  std::vector<double> factors = {};
  std::vector<Recoding> recodings = {};
  // Per column, after recoding: a label from 0 for columns that are divided by one common scale, or else −1.
  // They must have the same factor. It may be shorter than X is wide.
  std::vector<Index> scale_groups = {};

  // Declares `count` dummies, from column `first` on, to be a category of count + 1 levels. It is then
  // penalised by the spread of its levels' effects, so it does not matter which level has no dummy.
  void add_category(Index first, Index count);
};

}  // namespace ridgekit
