// Each family's deviance and its first two derivatives in η, for a vector of rows.
#pragma once

#include "glm/kernels.hpp"
#include "runtime/simd/elementary.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// exp of ±this is still a normal number, with room for sums.
constexpr double kLargestEta = 650;
// A row with less slack than this has a coefficient to itself, and the other rows say nothing about it.
constexpr double kLeastSlack = 1e-9;

struct RowLoss {
  Vec deviance, score, curvature;
};

struct Row {
  Vec y, weight, saturated, threshold, damping;
};

Row row_at(const ResponseRun& run, Index i) {
  return {load(run.y + i), load(run.weights + i), run.saturated ? load(run.saturated + i) : Vec(0.0),
          load(run.threshold), load(run.damping)};
}

// log(1 + x), to full precision for a tiny x too.
RIDGEKIT_INLINE inline Vec log_of_one_plus(Vec x) {
  const Vec sum = 1.0 + x;
  return positive_log(sum) + (x - (sum - 1.0)) * (1.0 / sum);
}

// A family's loss comes in two stages: its `power` e, an exponential of η, and then the rest.

// With e = exp(−|η|), the less likely class has the probability e / (1 + e). Nothing below cancels, so a row
// that is far on its own side keeps its tiny score to full precision.
struct Binomial {
  static constexpr bool kLacksLog = true;  // the deviance that rest() gives lacks 2w log(1 + e)

  RIDGEKIT_INLINE static Vec power(Vec eta) { return moderate_exp(-min(abs(eta), Vec(kLargestEta))); }
  RIDGEKIT_INLINE static RowLoss rest(const Row& row, Vec eta, Vec e) {
    const Vec likelier = 1.0 / (1.0 + e), rarer = e * likelier;
    const Mask positive = eta >= 0.0;
    const Vec miss = select(positive, row.y - 1.0, row.y);
    return {2.0 * row.weight * (row.saturated - miss * eta),
            row.weight * (miss + select(positive, rarer, -rarer)), row.weight * rarer * likelier};
  }
};

struct Poisson {
  static constexpr bool kLacksLog = false;

  RIDGEKIT_INLINE static Vec power(Vec eta) {
    return moderate_exp(clip(eta, Vec(-kLargestEta), Vec(kLargestEta)));
  }
  RIDGEKIT_INLINE static RowLoss rest(const Row& row, Vec eta, Vec mean) {
    return {2.0 * row.weight * (mean - row.y * min(eta, Vec(kLargestEta)) + row.saturated),
            row.weight * (row.y - mean), row.weight * mean};
  }
};

// u² for u = √w (y − η) within the threshold t, and 2t|u| − t² beyond. There the true curvature is 0, which
// can leave the Hessian singular, so an outlier keeps a share of its weight t / |u|.
struct Huber {
  static constexpr bool kLacksLog = false;

  static Vec power(Vec) { return 0.0; }
  RIDGEKIT_INLINE static RowLoss rest(const Row& row, Vec eta, Vec) {
    const Vec residual = row.y - eta, size = sqrt(row.weight) * abs(residual);
    const Mask outlier = size > row.threshold;
    const Vec clipped = min(size, row.threshold),
              weight = row.weight * select(outlier, clipped / size, Vec(1.0));
    return {clipped * (2.0 * size - clipped), weight * residual,
            select(outlier, row.damping * weight, weight)};
  }
};

template <class Loss>
RIDGEKIT_INLINE inline RowLoss whole_loss(const Row& row, Vec eta) {
  const Vec e = Loss::power(eta);
  RowLoss loss = Loss::rest(row, eta, e);
  if constexpr (Loss::kLacksLog) loss.deviance += 2.0 * row.weight * log_of_one_plus(e);
  return loss;
}

template <class Work>
void with_loss(Family family, Work work) {
  switch (family) {
    case Family::binomial: return work(Binomial());
    case Family::poisson: return work(Poisson());
    case Family::huber: return work(Huber());
  }
}

void saturate(Family family, Index count, const double* y, double* saturated) {
  const auto x_log_x = [](Vec x) { return x * positive_log(max(x, Vec(0x1p-1022))); };
  for (Index i = 0; i < count; i += kLanes) {
    const Vec value = load(y + i);
    store(saturated + i, x_log_x(value) + (family == Family::binomial ? x_log_x(1.0 - value) : -value));
  }
}

// The stages are loops of their own, since the processor overlaps short chains far better than one long one.
// Rows of weight 1 share a logarithm: Σ log(1 + e) = log(1 + q), where q = Π(1 + e) − 1 is found without
// cancellation. It is under 2 to the number of vectors.
template <class Loss>
void linearize_part(const ResponseRun run, Index first, Index end, double* scores, double* curvatures,
                    double* eta, MoveSums& sums) {
  const Vec highest = run.family == Family::binomial ? 1.0 : kInfinity;
  Vec largest = load(sums.largest), contrary = load(sums.contrary);
  for (Index i = first; i < end; i += kLanes) {
    const Vec y = load(run.y + i),
              now = run.offset ? load(scores + i) + load(run.offset + i) : load(scores + i);
    const Vec change = select(load(run.weights + i) > 0.0, now - load(eta + i), Vec(0.0));
    store(eta + i, now);
    store(curvatures + i, Loss::power(now));
    largest = max(largest, abs(change));
    contrary = max(contrary, max(select(y > 0.0, -change, Vec(0.0)), select(y < highest, change, Vec(0.0))));
  }
  Vec deviance = 0.0, q = 0.0;
  for (Index i = first; i < end; i += kLanes) {
    const Row row = row_at(run, i);
    const Vec e = load(curvatures + i);
    const RowLoss loss = Loss::rest(row, load(eta + i), e);
    store(scores + i, loss.score);
    store(curvatures + i, loss.curvature);
    deviance += loss.deviance;
    if constexpr (Loss::kLacksLog) {
      const Mask is_unit = row.weight == 1.0;
      const Vec shared = select(is_unit, e, Vec(0.0)), own_weight = select(is_unit, Vec(0.0), row.weight);
      q = fma(q, 1.0 + shared, shared);
      if (any(own_weight > 0.0)) deviance += 2.0 * own_weight * log_of_one_plus(e);
    }
  }
  if constexpr (Loss::kLacksLog) deviance += 2.0 * log_of_one_plus(q);
  store(sums.deviance, load(sums.deviance) + deviance);
  store(sums.largest, largest);
  store(sums.contrary, contrary);
}

void linearize(const ResponseRun& run, double* scores, double* curvatures, double* eta, MoveSums& sums) {
  constexpr Index kPart = 64 * kLanes;  // which stays in the L1 cache
  with_loss(run.family, [&]<class Loss>(Loss) {
    for (Index first = 0; first < run.count; first += kPart)
      linearize_part<Loss>(run, first, least(first + kPart, run.count), scores, curvatures, eta, sums);
  });
}

// One Newton step from the fit to the fit without a row gives η₋ = η − q · score / (1 − q · curvature), with
// q = a'H⁻¹a (Rad and Maleki 2020).
void losses(const ResponseRun& run, const double* eta, const double* leverages, double* deviances,
            LossSums& sums) {
  const bool absolute = run.family == Family::huber;
  Vec deviance = 0.0, fitted = 0.0, held_out = 0.0, pearson = 0.0;
  with_loss(run.family, [&]<class Loss>(Loss) {
    for (Index i = 0; i < run.count; i += kLanes) {
      const Row row = row_at(run, i);
      const Vec now = load(eta + i);
      const RowLoss loss = whole_loss<Loss>(row, now);
      if (deviances) store(deviances + i, loss.deviance);
      deviance += loss.deviance;
      fitted += absolute ? row.weight * abs(row.y - now) : loss.deviance;
      if (leverages) {
        const Vec q = load(leverages + i), slack = fnma(q, loss.curvature, Vec(1.0));
        const Vec without = now - select(slack > kLeastSlack, q * loss.score / slack, Vec(0.0));
        held_out += absolute ? row.weight * abs(row.y - without) : whole_loss<Loss>(row, without).deviance;
      } else {
        pearson += select(loss.curvature > 0.0, loss.score / loss.curvature * loss.score, Vec(0.0));
      }
    }
  });
  store(sums.deviance, load(sums.deviance) + deviance);
  store(sums.fitted, load(sums.fitted) + fitted);
  store(sums.held_out, load(sums.held_out) + held_out);
  store(sums.pearson, load(sums.pearson) + pearson);
}

void to_means(Family family, Index count, double* eta) {
  for (Index i = 0; i < count && family != Family::huber; i += kLanes) {
    const Vec value = load(eta + i);
    store(eta + i, family == Family::poisson ? exponential(value) : 1.0 / (1.0 + exponential(-value)));
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
