// The inner loop of a simulation: squared errors, and their running sums.
#pragma once

#include "model/simd/spectra.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Entry j of λ or α. Lanes that share a design read it from the first, which spares the cache.
template <bool ByLane>
RIDGEKIT_INLINE inline Vec of_design(const double* values, Index j, Index width, Index lane) {
  return ByLane ? load(values + j * width + lane) : Vec(values[j * width]);
}

template <bool ByLane>
void estimate_lanes(const Spectra spectra, const double* sd, const double* normals, double* alpha,
                    double* moments) {
  const Index width = spectra.width;
  for (Index j = 0; j < spectra.rank; ++j) {
    for (Index lane = 0, at = j * width; lane < width; lane += kLanes, at += kLanes) {
      const Vec spread = ByLane ? sqrt(load(spectra.noise + at)) : Vec(sd[j]);
      const Vec value = fma(spread, load(normals + at), of_design<ByLane>(spectra.truth, j, width, lane));
      store(alpha + at, value);
      store(moments + at, of_design<ByLane>(spectra.lam, j, width, lane) * value);
    }
  }
}

void estimate(const Spectra& spectra, const double* sd, const double* normals, double* alpha,
              double* moments) {
  (sd ? estimate_lanes<false> : estimate_lanes<true>)(spectra, sd, normals, alpha, moments);
}

// `Vectors` vectors from `lane` on.
template <Index Vectors, bool ByLane, bool KeepErrors>
RIDGEKIT_INLINE inline void ridge_losses(const Spectra& spectra, Index lane, const double* ks, double* loss,
                                         double* errors) {
  const Index rank = spectra.rank, width = spectra.width;
  const double *lams = spectra.lam, *truth = spectra.truth, *moments = spectra.moments + lane;
  Vec k[Vectors], sums[Vectors];
  const auto lam = [&](Index j, Index v) { return of_design<ByLane>(lams, j, width, lane + v * kLanes); };
  const auto moment = [&](Index j, Index v) { return load(moments + j * width + v * kLanes); };
  const auto add = [&](Index j, Index v, Vec numerator, Vec inverse) {
    const Vec error = fms(numerator, inverse, of_design<ByLane>(truth, j, width, lane + v * kLanes));
    if constexpr (KeepErrors) store(errors + j * width + lane + v * kLanes, error);
    sums[v] = fma(error, error, sums[v]);
  };
  unrolled<Vectors>([&](Index v) {
    const Vec given = load(ks + lane + v * kLanes);
    k[v] = min(given, lam(0, v) * kMostK);
    sums[v] = select(given >= 0.0, Vec(0.0), Vec(kNaN));
  });
  // Division is the slow step, so two components share each.
  Index j = 0;
  for (; j + 1 < rank; j += 2) {
    unrolled<Vectors>([&](Index v) {
      const Vec first = lam(j, v) + k[v], second = lam(j + 1, v) + k[v], inverse = 1.0 / (first * second);
      add(j, v, moment(j, v) * second, inverse);
      add(j + 1, v, moment(j + 1, v) * first, inverse);
    });
  }
  if (j < rank) unrolled<Vectors>([&](Index v) { add(j, v, moment(j, v), 1.0 / (lam(j, v) + k[v])); });
  unrolled<Vectors>([&](Index v) { store(loss + lane + v * kLanes, sums[v]); });
}

template <bool ByLane, bool KeepErrors>
void all_ridge_losses(const Spectra& spectra, const double* k, double* loss, double* errors) {
  Index lane = 0;
  for (; lane + kStrip * kLanes <= spectra.used; lane += kStrip * kLanes)
    ridge_losses<kStrip, ByLane, KeepErrors>(spectra, lane, k, loss, errors);
  for (; lane < spectra.used; lane += kLanes)
    ridge_losses<1, ByLane, KeepErrors>(spectra, lane, k, loss, errors);
}

void losses(const Spectra& spectra, bool by_lane, const double* k, const double* factors, double* loss,
            double* errors) {
  if (!factors) {
    const auto run = by_lane ? (errors ? all_ridge_losses<true, true> : all_ridge_losses<true, false>)
                             : (errors ? all_ridge_losses<false, true> : all_ridge_losses<false, false>);
    return run(spectra, k, loss, errors);
  }
  for_each_vector(spectra, loss, [&](const LaneSpectra& s) {
    const Vec sum = s.sum([&](Index j) {
      const Vec error = fms(s.at(factors, j), s.alpha(j), s.at(spectra.truth, j));
      if (errors) store(errors + j * spectra.width + s.lane, error);
      return squared(error);
    });
    return select(sum < kInfinity, sum, Vec(kNaN));
  });
}

template <Index Series>
void tally_series(const double* const (&series)[2], const double* defined, Index used, LaneTally* tallies) {
  Vec count = load(tallies[0].count), sum[Series], squares[Series];
  unrolled<Series>([&](Index i) { sum[i] = load(tallies[i].sum), squares[i] = load(tallies[i].squares); });
  const auto add = [&](Index lane, Mask counted) {
    count = select(counted, count + 1.0, count);
    unrolled<Series>([&](Index i) {
      const Vec value = select(counted, load(series[i] + lane) - tallies[i].origin, Vec(0.0));
      sum[i] += value;
      squares[i] = fma(value, value, squares[i]);
    });
  };
  const auto is_defined = [&](Index lane) { return load(defined + lane) == load(defined + lane); };
  Index lane = 0;
  for (; lane + kLanes <= used; lane += kLanes) add(lane, is_defined(lane));
  if (lane < used) add(lane, is_defined(lane) & (lane_numbers() < static_cast<double>(used - lane)));
  unrolled<Series>([&](Index i) {
    store(tallies[i].count, count);
    store(tallies[i].sum, sum[i]);
    store(tallies[i].squares, squares[i]);
  });
}

void tally(const double* values, const double* more, const double* defined, Index used, LaneTally* tallies) {
  return more ? tally_series<2>({values, more}, defined, used, tallies)
              : tally_series<1>({values, more}, defined, used, tallies);
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
