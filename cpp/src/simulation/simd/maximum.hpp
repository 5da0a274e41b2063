// The spectrum of each replication's maximum-likelihood fit, and the one-step estimates from it.
#pragma once

#include "model/simd/spectra.hpp"
#include "simulation/simd/lane_spectra.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

bool decompose_maxima(const LaneMaxima& maxima, Index width, double* lam, double* alpha, double* vectors,
                      double* work) {
  const Index p = maxima.predictors;
  const auto hessian = [&](Index i, Index j) { return as_vectors(maxima.hessian)[i * (p + 1) + j]; };
  const Mask found = load(maxima.found) > 0.0;
  for (Index i = 0; i < p; ++i) {  // S is the Schur complement of the intercept
    const Vec mean = hessian(i, p) / hessian(p, p);
    for (Index j = i; j < p; ++j)
      as_vectors(work)[i * p + j] =
          select(found, fnma(mean, hessian(j, p), hessian(i, j)), Vec(i == j ? 1.0 : 0.0));
  }
  const bool converged = eigensystem_by_lane(p, width, lam, vectors, work);
  for (Index c = 0; c < p; ++c) {
    const auto term = [&](Index j) {
      return load(vectors + (j * p + c) * width) * as_vectors(maxima.point)[j];
    };
    store(alpha + c * width, select(found, sum_over(p, term), Vec(1.0)));
  }
  return converged;
}

void step_from_maxima(const Spectra& spectra, const double* vectors, const double* k, const double* factors,
                      Strided<double> coef, Strided<double> variances, double* work) {
  const Index p = spectra.predictors;
  Vec *const shrunk = as_vectors(work), *const weights = shrunk + p;
  for (Index lane = 0; lane < spectra.used; lane += kLanes) {
    const LaneSpectra s{spectra, lane};
    const Vec given = load(k + lane), usable = select(given >= 0.0, given, Vec(kNaN));
    for (Index c = 0; c < p; ++c) {
      const Vec kept = factors ? s.at(factors, c) : s.lam(c) / (s.lam(c) + usable);
      shrunk[c] = kept * s.alpha(c);
      if (variances.data) weights[c] = squared(kept) * s.rss() / (s.dof() * s.lam(c));
    }
    for (Index j = 0; j < p; ++j) {
      const auto loading = [&](Index c) { return s.at(vectors, j * p + c); };
      store(coef.at(j, lane), sum_over(p, [&](Index c) { return loading(c) * shrunk[c]; }));
      if (variances.data)
        store(variances.at(j, lane), sum_over(p, [&](Index c) { return squared(loading(c)) * weights[c]; }));
    }
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
