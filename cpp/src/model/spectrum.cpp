#include "model/spectrum.hpp"

#include "linalg/dense.hpp"
#include "linalg/svd.hpp"
#include "model/basis.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {

bool Spectrum::reaches_ols() const { return error <= kSixDigits; }

Matrix Spectrum::eigenvectors() const {
  if (!spread) return vectors;
  check_dense_size(spread->rows(), rank(), "this needs all eigenvectors at once, which are");
  return product(*spread, vectors);
}

void for_eigenvectors(const Spectrum& spectrum, const std::function<void(Index, const Matrix&)>& visit) {
  constexpr Index kRun = 64;
  if (!spectrum.spread) return visit(0, spectrum.vectors);
  for (Index first = 0, count = spectrum.vectors.columns(); first < count; first += kRun) {
    checkpoint();
    visit(first,
          product(*spectrum.spread, slice_columns(spectrum.vectors, first, std::min(kRun, count - first))));
  }
}

// Most columns of hashed features are empty, so the sums are over Z's columns, and find their rows last.
Matrix squared_slopes_times(const Basis& basis, const Spectrum& spectrum, const Matrix& weights) {
  const Mixing& mixing = basis.mixing;
  Matrix plain(basis.order(), weights.columns()), mixed(std::ssize(mixing.columns), weights.columns());
  for_eigenvectors(spectrum, [&](Index first, const Matrix& columns) {
    if (columns.empty()) return;
    const auto add_squares = [&](const Matrix& slopes, Matrix& sums) {
      const Matrix squares = squared_entries(slopes);
      multiply({sums.rows(), sums.columns(), squares.columns(), rows_of(squares), rows_of(weights, first),
                into(sums), Update::add});
    };
    Matrix slopes = columns;
    scale_rows(slopes, [&](Index i) { return basis.length[i]; });
    add_squares(slopes, plain);
    if (mixed.rows() > 0) add_squares(product(mixing.slopes, slopes), mixed);
  });
  Matrix sums(basis.predictors, weights.columns());
  for (Index i = 0; i < plain.rows(); ++i) std::copy_n(plain[i], sums.columns(), sums[basis.active[i]]);
  for (Index i = 0; i < mixed.rows(); ++i) std::copy_n(mixed[i], sums.columns(), sums[mixing.columns[i]]);
  return sums;
}

// A dual's eigenvectors are orthogonal only to within its error.
Vector unseen_shares(const Basis& basis, const Spectrum& spectrum) {
  Matrix ones(spectrum.rank(), 1);
  for (Index c = 0; c < ones.rows(); ++c) ones[c][0] = 1;
  const Matrix seen = squared_slopes_times(basis, spectrum, ones);
  const double rounding =
      kNullShare + (spectrum.spread ? kNullEigenvalue * std::min(spectrum.error, kSixDigits) : 0);
  Vector shares = squared_reaches(basis);
  for (Index j = 0; j < basis.predictors; ++j) {
    const double share = shares[j] > 0 ? 1 - seen[j][0] / shares[j] : 0;
    shares[j] = share > rounding ? share : 0;
  }
  return shares;
}

void set_vectors(Spectrum& spectrum, Matrix& rows, Index order) {
  for (Index i = 0; i < rows.rows(); ++i) {
    const std::span vector(rows[i], order);
    double largest = 0;
    for (const double entry : vector)
      largest = std::abs(entry) > (1 + 2 * kPromisedError) * std::abs(largest) ? entry : largest;
    if (largest > 0) continue;
    for (double& entry : vector) entry = -entry;
    for (double& entry : std::span(spectrum.alpha[i], spectrum.alpha.columns())) entry = -entry;
  }
  spectrum.vectors = transpose(rows, order);
}

// With F scaled to Z's columns and rotated to [ΣE' | U'g], λ = σ² and α̂ = U'g / σ.
Spectrum spectrum_of_rows(const Basis& basis, Matrix rows, Vector lengths, Vector rss) {
  const Index order = basis.order(), m = basis.targets, rank = rows.rows(), start = padded(order);
  const double spread = spread_of(basis);
  // Columns of one length can be scaled after the rotation, or in place of a second one.
  if (spread == 1 && lengths.empty()) lengths = orthogonalize_rows(rows, order);
  for (Index i = 0; i < rank; ++i) {
    for (Index j = 0; j < order; ++j) rows[i][j] *= basis.length[j];
  }
  if (spread == 1) {
    for (double& length : lengths) length *= basis.length[0];
  } else {
    lengths = orthogonalize_rows(rows, order, spread);
  }

  Spectrum spectrum{Vector(rank), {}, Matrix(rank, m), std::move(rss)};
  scale_rows(rows, [&](Index i) { return 1 / lengths[i]; });
  for (Index i = 0; i < rank; ++i) {
    spectrum.lam[i] = square(lengths[i]);
    std::copy_n(rows[i] + start, m, spectrum.alpha[i]);
  }
  set_vectors(spectrum, rows, order);
  return spectrum;
}

Matrix shrinkage_factors(const Spectrum& spectrum, const Vector& ks) {
  Matrix factors(spectrum.rank(), std::ssize(ks));
  for (Index c = 0; c < factors.rows(); ++c) {
    for (Index e = 0; e < factors.columns(); ++e) factors[c][e] = spectrum.lam[c] / (spectrum.lam[c] + ks[e]);
  }
  return factors;
}

Matrix shrink(const Spectrum& spectrum, Matrix factors) {
  const Index step = spectrum.alpha.columns() > 1;
  for (Index c = 0; c < factors.rows(); ++c) {
    for (Index e = 0; e < factors.columns(); ++e) factors[c][e] *= spectrum.alpha[c][e * step];
  }
  Matrix coef = product(spectrum.vectors, factors);
  if (spectrum.spread) return product(*spectrum.spread, coef);
  return coef;
}

}  // namespace ridgekit
