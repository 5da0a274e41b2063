// What is left of the data once the rows have been read, and its decomposition.
#pragma once

#include "ridgekit/choice.hpp"
#include "ridgekit/matrix.hpp"

namespace ridgekit {

// The most rows and columns that a problem may both have: beyond it LAPACK's workspace sizes
// overflow 32-bit integers.
inline constexpr Index kMaxOrder = 23'000;

// How the caller's columns map to the centred, scaled predictors Z.
struct Summary {
  Scale scale = Scale::sd;
  bool intercept = true;
  Index predictors = 0;
  Index targets = 0;
  Index rows = 0;             // of positive weight
  double effective_rows = 0;  // fewer under forgetting, or where wide data repeat rows
  double weight = 0;
  Vector centre;         // the means of X, then of y; zero without an intercept
  Vector remainder;      // what rounding left out of `centre`
  Vector norm;           // √S for X, then y; 0 for a constant column
  Buffer<Index> active;  // the predictors that are not constant: the columns of Z
  Vector stretch;        // the length of each column of Z

  Index order() const { return std::ssize(active); }
  double free_rows() const { return effective_rows - intercept; }                        // n₀
  double divisor(Index column) const { return norm[active[column]] / stretch[column]; }  // of Z's column
  double total_squares(Index target) const { return norm[predictors + target] * norm[predictors + target]; }
};

// The least-squares problem in the cheapest form that is accurate enough. Below, Z₁ is Z with
// unit-length columns. The library picks the form; callers only pass it along.
struct Problem {
  enum class Form {
    gram,      // system = Z₁'Z₁ (upper triangle), right = Z₁'y
    triangle,  // system = R and right = Q'y, where Z₁ = QR
    dual,      // system = ZZ' (upper triangle), right = y, both in n₀ coordinates
  };

  Summary summary;
  Form form = Form::gram;
  Matrix system = {};
  Matrix right = {};
  Vector rss = {};       // per target, what lies outside `right`
  bool regular = false;  // `system` can be solved directly, with no decision about rank
  double growth = 0;     // cross-products err by about ε times this
  double condition = 0;  // that, over an estimate of their least eigenvalue

  // Triangle form only.
  bool rank_known = false;  // what is null in R is exactly zero

  // Gram form only.
  Matrix ols = {};   // if it is regular: the solution
  Matrix copy = {};  // if not: the rows [X, y, weights], whose QR waits until something needs it

  // Dual form only.
  Matrix transposed = {};  // Z'
  Vector direction = {};   // √w at unit length: what the intercept takes out
};

// Z'Z = E Λ E', without the null space.
struct Spectrum {
  Vector lam;      // descending
  Matrix vectors;  // E: a row per column of Z
  Matrix alpha;    // E' β̂_OLS: a column per target
  Vector rss;      // of OLS, per target

  Index rank() const { return std::ssize(lam); }
};

}  // namespace ridgekit
