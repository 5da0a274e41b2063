// The columns that a Penalty treats specially: unpenalised, recoded, or scaled together. They are "mixed",
// because each of their slopes draws on several of Z's coefficients.
#pragma once

#include <functional>

#include "model/basis.hpp"

namespace ridgekit {

void check_penalty(const Penalty& penalty, Index predictors);

// With θ a category's effects, Σ(θ − mean θ)² is β'(I − J/L)β, where J is all ones and the L − 1 dummies have
// the slopes β. The inverse square root of that matrix, which recodes them, is I + aJ. This is a.
inline double category_coupling(Index dummies) {
  return 1 / (std::sqrt(static_cast<double>(dummies + 1)) + 1);
}

// Each recoded dummy also takes this much of the category's `whole`, so that it is a contrast.
inline double whole_coupling(Index dummies) { return -1 / std::sqrt(static_cast<double>(dummies + 1)); }

// Whether any columns are recoded or share a scale.
bool recodes(const Scaling& scaling);

// Ascending. Empty if the penalty is no more than a positive factor per column.
Buffer<Index> mixed_columns(const Scaling& scaling, Index predictors);

// The new columns that take the mixed ones' place. Each has the slot of one predictor.
struct Terms {
  Buffer<Index> mixed;
  Buffer<Index> slots;  // the unpenalised first
  Index unpenalized = 0;
  Matrix combinations;  // mixed × slots: each new column, of about unit length, from the mixed at unit length
  Vector lengths;       // per slot, in Z
  Vector divisors;      // per mixed column: what its slot's new column is divided by, to go into Z

  void drop_unpenalized(Index which);
};

// `products` gives all the cross-products of the mixed columns at unit length, if they are needed. The basis
// must have those columns set.
Terms make_terms(const Basis& basis, const Scaling& scaling, Buffer<Index> mixed,
                 const std::function<Matrix()>& products);

// Chooses Z's columns, in place of finish_basis(). Refuses if the unpenalised ones leave no rows.
void finish_basis(Basis& basis, const Scaling& scaling, const Terms& terms);

// Records how the unpenalised new columns F were projected out. `coefficients` has a row for each: first
// (F'F)⁻¹F' times each column of Z at unit length, then times each target, and then a square root of (F'F)⁻¹.
void set_mixing(Basis& basis, const Terms& terms, Matrix coefficients);

}  // namespace ridgekit
