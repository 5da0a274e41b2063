// Redrawn normal designs, one per SIMD lane. Under normal errors the rules and the measures need only Z'Z,
// and the centred X has X'X = (BU)'(BU), where U'U is the covariance and B is Bartlett's triangle: its row i
// has the root of a χ² on n − 1 − i degrees of freedom, and then normals. That is p(p + 1)/2 draws in place
// of np.
#pragma once

#include "simulation/design.hpp"

namespace ridgekit {

class WishartDesigns {
 public:
  static bool serves(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors);

  // `factor` is U. The arguments must outlive this.
  WishartDesigns(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors,
                 const Matrix& factor, Index width, bool with_loadings);

  void draw(Index first_replication);
  // That lane's design in full, with rows drawn to fit its Z'Z.
  Setting setting(Index lane) const;
  Axes axes() const;

  Vector lam, truth;  // laid out as in Spectra
  Vector loadings;    // if wanted

 private:
  void draw_triangles();
  void set_truth();
  void replace(Index lane);

  const Scenario& scenario_;
  const Experiment& experiment_;
  const ErrorLaw& errors_;
  const Matrix& factor_;
  const Index p_, width_;
  const std::uint64_t key_;
  std::uint64_t first_ = 0;
  Vector squares_, normals_;  // of B: its squared diagonal, and the rest row by row
  Vector vectors_, beta_;     // empty unless something reads them
  Vector work_;
};

}  // namespace ridgekit
