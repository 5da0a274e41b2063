// β and the eigenvectors E for a block of replications, which either share a design or have one each.
#pragma once

#include <span>

#include "linalg/kernels.hpp"

namespace ridgekit {

// A lane's eigenvalues are good to ε λ_max, which keeps the promised digits only down to this share of it.
inline constexpr double kLeastEigenvalueShare = 1e-7;

struct Axes {
  Strided<const double> vectors;  // entry (j, c) of E; if `by_lane`, the first of a run of lanes
  Strided<const double> beta;     // entry (j, lane)
  bool by_lane = false;
  std::span<const double> unseen = {};  // as in Setting

  Strided<const double> transposed() const { return {vectors.data, vectors.column_step, vectors.row_step}; }
  // A product whose A is laid out like `vectors`, and whose B and C have a column per lane.
  void multiply(const Product& product) const;
};

// Spectra's loadings for an E per lane: row j of E, times the root of Σ_c E²_jc λ_c. In both, entry (j, c) is
// at [(j p + c) width + lane].
void set_lane_loadings(Index p, Index width, const double* lam, const double* vectors, double* loadings);

}  // namespace ridgekit
