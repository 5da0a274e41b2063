// Making a Spectrum from orthogonal rows, and coefficients from a Spectrum.
#pragma once

#include <functional>

#include "ridgekit/spectrum.hpp"

namespace ridgekit {

// Sets E from eigenvectors in rows. Signs follow one convention, and α̂ follows them: each vector's largest
// entry, or the first of near ties, is positive.
void set_vectors(Spectrum& spectrum, Matrix& rows, Index order);

// From rows [F | g] of full rank, where F'F = Z₁'Z₁, F'g = Z₁'y, and Z₁ is Z with unit-length columns. If F's
// rows are already orthogonal, `lengths` has their lengths.
Spectrum spectrum_of_rows(const Basis& basis, Matrix rows, Vector lengths, Vector rss);

// Calls visit(first, columns) with runs of E's columns: all at once, if they are held.
void for_eigenvectors(const Spectrum& spectrum, const std::function<void(Index, const Matrix&)>& visit);

// Σ_c s²_jc · weights_ce, where s is unit_slopes() of E: a row per predictor.
Matrix squared_slopes_times(const Basis& basis, const Spectrum& spectrum, const Matrix& weights);
// The share of each predictor's squared_reaches() that lies in the null space; 0 if that is rounding.
Vector unseen_shares(const Basis& basis, const Spectrum& spectrum);

// δ = λ / (λ + k): a row per component, and a column per k.
Matrix shrinkage_factors(const Spectrum& spectrum, const Vector& ks);

// b = E (f ∘ α̂), on Z. Each column of factors serves its own target, or else the only one.
Matrix shrink(const Spectrum& spectrum, Matrix factors);

}  // namespace ridgekit
