// The decomposition from which every rule, criterion and statistic is computed.
#pragma once

#include <memory>

#include "ridgekit/basis.hpp"

namespace ridgekit {

// The most rows and columns that a problem may both have: beyond it LAPACK's workspace sizes
// overflow 32-bit integers.
inline constexpr Index kMaxOrder = 23'000;

struct CompressedMatrix;  // private to the library

// Z'Z = E Λ E', without the null space.
struct Spectrum {
  Vector lam;      // descending
  Matrix vectors;  // E: a row per column of Z. Empty where only k was wanted
  Matrix alpha;    // E' β̂_OLS: a column per target
  Vector rss;      // of OLS, per target
  // A bound on the relative error of the least eigenvalue; 0 after QR. A large ill-conditioned fit may leave
  // it above six digits. The spectrum is then still right at the fit's own k, but says nothing about k = 0:
  // neither the rank, nor α̂, nor RSS.
  double error = 0;
  double blur = 0;  // eigenvalues below this could not be told from zero, and were left out
  // An iterative fit knows only its RSS, at its own k. If it chose k, `lam` holds the nodes of a quadrature
  // rule, and `counts` how many eigenvalues each stands for. Otherwise both are empty.
  bool estimated = false;
  Vector counts = {};
  // For a wide sparse X, E would be as large as X made dense. It is then this sparse matrix times `vectors`.
  std::shared_ptr<const CompressedMatrix> spread = {};

  Index rank() const { return std::ssize(lam); }
  bool has_vectors() const { return !vectors.empty() || (rank() == 0 && !estimated); }
  bool reaches_ols() const;
  Matrix eigenvectors() const;  // E, however it is held. Refuses to write out more than 250 million numbers
};

}  // namespace ridgekit
