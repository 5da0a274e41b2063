// The inner loop of a simulation: squared errors, and their running sums.
#include "kernels/spectra.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

void affine(const double* offset, const double* slope, const double* values, Index count, double* out) {
  for (Index i = 0; i < count; i += kLanes)
    store(out + i, fma(load(slope + i), load(values + i), load(offset + i)));
}

template <bool KeepErrors>
void ridge_losses(const Spectra spectra, const double* ks, double* loss, double* errors) {
  for_each_vector(spectra, loss, [&](const LaneSpectra& s) {
    const Vec given = s.at(ks, 0), k = min(given, s.most_k());
    Vec sum = 0.0;
    const auto add = [&](Index j, Vec inverse) {
      const Vec error = fms(s.lam(j) * s.alpha(j), inverse, s.at(spectra.truth, j));
      if constexpr (KeepErrors) store(errors + j * spectra.width + s.lane, error);
      sum = fma(error, error, sum);
    };
    // Division is the slow step, so two components share each.
    Index j = 0;
    for (; j + 1 < spectra.rank; j += 2) {
      const Vec first = s.lam(j) + k, second = s.lam(j + 1) + k, inverse = 1.0 / (first * second);
      add(j, second * inverse);
      add(j + 1, first * inverse);
    }
    if (j < spectra.rank) add(j, 1.0 / (s.lam(j) + k));
    return select(given >= 0.0, sum, Vec(kNaN));
  });
}

void losses(const Spectra& spectra, const double* k, const double* factors, double* loss, double* errors) {
  if (!factors)
    return errors ? ridge_losses<true>(spectra, k, loss, errors)
                  : ridge_losses<false>(spectra, k, loss, errors);
  for_each_vector(spectra, loss, [&](const LaneSpectra& s) {
    const Vec sum = s.sum([&](Index j) {
      const Vec error = fms(s.at(factors, j), s.alpha(j), s.at(spectra.truth, j));
      if (errors) store(errors + j * spectra.width + s.lane, error);
      return squared(error);
    });
    return select(sum < kInfinity, sum, Vec(kNaN));
  });
}

void tally(const double* values, const double* defined, Index used, LaneTally& sums) {
  Vec count = load(sums.count), sum = load(sums.sum), squares = load(sums.squares);
  const Vec origin = sums.origin;
  const auto add = [&](Index lane, Mask counted) {
    const Vec value = select(counted, load(values + lane) - origin, Vec(0.0));
    count += select(counted, Vec(1.0), Vec(0.0));
    sum += value;
    squares = fma(value, value, squares);
  };
  Index lane = 0;
  for (; lane + kLanes <= used; lane += kLanes) add(lane, ~isnan(load(defined + lane)));
  if (lane < used)
    add(lane, ~isnan(load(defined + lane)) & (lane_numbers() < static_cast<double>(used - lane)));
  store(sums.count, count);
  store(sums.sum, sum);
  store(sums.squares, squares);
}

}  // namespace

void install_loss(Kernels& table) {
  table.affine = affine;
  table.losses = losses;
  table.tally = tally;
}

}  // namespace ridgekit::RIDGEKIT_LEVEL
