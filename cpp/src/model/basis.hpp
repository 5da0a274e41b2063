// Building a Basis, and mapping coefficients back through it.
#pragma once

#include <algorithm>
#include <cmath>

#include "model/columns.hpp"
#include "ridgekit/inference.hpp"
#include "rows/compressed.hpp"
#include "rows/levels.hpp"
#include "rows/rows.hpp"

namespace ridgekit {

// What the caller asks of the basis.
struct Scaling {
  Scale scale = Scale::sd;
  bool intercept = true;
  const double* divisors = nullptr;  // per predictor, in place of `scale`: a fold of cv keeps the full data's
  const Penalty* penalty = nullptr;
  bool drops_dependent = false;  // unpenalised columns, as a fold must; otherwise they are an error

  // The unpenalised columns that are not among the predictors.
  Index unpenalized() const { return intercept ? 1 : 0; }
};

inline Scaling scaling_of(const FitOptions& options) {
  return {options.scale, options.intercept, nullptr, options.penalty};
}

inline double penalty_factor(const Scaling& scaling, Index predictor) {
  return scaling.penalty && !scaling.penalty->factors.empty() ? scaling.penalty->factors[predictor] : 1;
}

// A reduction builds its basis in three steps: begin, set each column of [X, y], and finish.
void begin_basis(Basis& basis, const Scaling& scaling, Index predictors, Index targets, Index rows,
                 double weight);
inline Basis begin_basis(const Scaling& scaling, Index predictors, Index targets, Index rows, double weight) {
  Basis basis;
  begin_basis(basis, scaling, predictors, targets, rows, weight);
  return basis;
}

inline void set_column(Basis& basis, Index j, const CentredColumn<double>& column) {
  basis.centre[j] = column.centre;
  basis.remainder[j] = column.remainder;
  basis.norm[j] = varies(column, basis.weight) ? std::sqrt(column.squares) : 0;
}

// Sets all columns for an absorbed effect, given their sums of squares `within` its levels.
void set_levels(Basis& basis, LevelMeans levels, const Vector& within);

void finish_basis(Basis& basis, const Scaling& scaling);

// Refuses a basis whose unpenalised columns leave no rows.
void check_free_rows(const Basis& basis);

// Whether a predictor that has been set is neither constant nor left out by its penalty factor.
inline bool is_used(const Basis& basis, const Scaling& scaling, Index predictor) {
  return basis.norm[predictor] > 0 && penalty_factor(scaling, predictor) < kInfinity;
}

// The length in Z of the column in a predictor's slot, whose centred length is `norm`. A penalty factor f
// divides it by √f, which multiplies its coefficient's penalty by f.
inline double length_of(double root_of_rows, const Scaling& scaling, Index predictor, double norm) {
  if (scaling.divisors) return scaling.divisors[predictor] > 0 ? norm / scaling.divisors[predictor] : norm;
  const double length = scaled_length(scaling.scale, root_of_rows, norm),
               factor = penalty_factor(scaling, predictor);
  return factor == 1 || factor == 0 ? length : length / std::sqrt(factor);
}
inline double root_of_centred_rows(const Basis& basis, const Scaling& scaling) {
  return std::sqrt(basis.sample_size - static_cast<double>(scaling.unpenalized()));
}
inline double length_of(const Basis& basis, const Scaling& scaling, Index predictor, double norm) {
  return length_of(root_of_centred_rows(basis, scaling), scaling, predictor, norm);
}

// What a predictor is divided by to have unit length. A constant one has none, but may still get a slope from
// a recoding, as a level without rows gets the mean of the levels.
inline double unit_of(const Basis& basis, Index j) { return basis.norm[j] > 0 ? basis.norm[j] : 1; }

// What the fitted rows are centred on.
inline Origin origin_of(const Basis& basis) {
  return basis.absorbed > 0 ? Origin(basis.level_means) : basis.centre.data();
}

// The length of Z's longest column, and that over the shortest.
inline double longest_of(const Basis& basis) { return std::ranges::max(basis.length); }
inline double spread_of(const Basis& basis) { return longest_of(basis) / std::ranges::min(basis.length); }

// From b on Z, a column per estimate, to slopes and intercepts in the caller's units.
Coefficients unscale(const Basis& basis, const Matrix& scaled);

// Each absorbed level's intercept, less the common one: a row per row of `coef`.
Matrix level_effects(const Basis& basis, const Matrix& coef);

// The slopes that coefficients on Z stand for, each times its predictor's norm: a row per predictor.
Matrix unit_slopes(const Basis& basis, const Matrix& on_z);

// The squared length of each predictor's row in that map.
Vector squared_reaches(const Basis& basis);

// The matrix M with [X − centre, 1] · M = Z · `on_z`, so that a pass over the rows need not scale or project
// them. Its first rows are the slopes that those coefficients stand for.
Matrix on_centred_rows(const Basis& basis, const Matrix& on_z);
CompressedMatrix on_centred_rows(const Basis& basis, const CompressedMatrix& on_z);
// Adds to such an M's columns, from `first` on, the slopes of one of the mixing's matrices.
void add_mixed(const Basis& basis, const Matrix& mixed, Index first, Matrix& on_rows);

// The squared ratio of column j of [X, y]'s uncentred length to its centred one, which is how much centring
// has magnified the rounding of the given numbers.
inline double squared_offset_ratio(const Basis& basis, Index j) {
  return 1 + basis.weight * square(basis.centre[j] / basis.norm[j]);
}

// The same basis, with only some of the targets.
Basis of_targets(Basis basis, std::span<const Index> targets);

// The most length that rounding alone may give to a unit combination of Z's columns, each at unit length.
double longest_zero(const Basis& basis);
// Whether one such combination, of `weights` divided by their `size`, owes its `length` to rounding.
bool is_rounding(const Basis& basis, const double* weights, double size, double length);
// Sets to 0 each RSS that is only rounding. `ols` holds the coefficients of the columns at unit length.
void zero_exact_fits(const Basis& basis, const Matrix& ols, Vector& rss);

}  // namespace ridgekit
