// Column scales, and the judgements that every route shares.
#pragma once

#include <algorithm>
#include <cmath>

#include "platform/numbers.hpp"
#include "spectrum/problem.hpp"

namespace ridgekit {

// Its `centre`, `remainder` and `norm` are still to be filled; then call choose_columns().
Summary begin_summary(const Conventions& conventions, Index predictors, Index targets, Index rows,
                      double weight);

// √S, or 0 if the column is constant to the rounding of its uncentred values.
double norm_of(double squares, double mean, double weight);

// The length of a column of Z. `rows` is n₀'s n.
double stretch_of(const Conventions& conventions, Index predictor, double norm, double rows);
void choose_columns(Summary& summary, const Conventions& conventions, double rows);

// The longest column of Z over the shortest.
double spread_of(const Summary& summary);

// Cross-products err by about ε · growth / λ_min of the correlations. That must stay below ε · limit,
// which is 4e-10; tiny problems can afford QR sooner.
inline double error_growth(double rows, double trace) { return std::max({trace, 8.0, std::sqrt(rows) / 16}); }
inline double condition_limit(double rows, Index predictors) {
  return rows * static_cast<double>(predictors) <= 256 ? 1e4 : 2e6;
}

// How much longer column j of [X, y] is uncentred than centred: its rounding noise, in ε.
double noise_of(const Summary& summary, Index j);
// A combination of unit-length columns is zero if it is shorter than this.
double zero_length(const Summary& summary, double noise);
double longest_zero(const Summary& summary);  // at the noise of the noisiest column

// Sets to 0 each RSS that is only rounding. `ols` holds the coefficients of unit-length columns.
void flush_exact_fits(const Summary& summary, const Matrix& ols, Vector& rss);

// Fixed values with no pattern that data would share, to probe an inverse with.
double probe(Index row, Index column);

// Solves a Gram matrix for `right`, and estimates 1 / λ_min: NaN if the matrix is not positive definite.
struct Probed {
  Matrix solution;
  Vector explained;  // right' · solution, per column
  double inverse_norm;
};
Probed solve_and_probe(const Matrix& system, const Matrix& right);

}  // namespace ridgekit
