// The criteria for k that need only a spectrum.
//
// Notation: δ = λ / (λ + k) is the share of a component that ridge keeps, t = 1 − δ the share that it
// loses, and e = λα̂² the sum of squares that the component explains. edf = Σδ.
//
// A criterion gives
//   start()      a k below which it is known to fall
//   value(k)     a logarithm, so that differences are relative
//   sums(k)      the sums over the components that its slope needs
//   slope(sums)  a number from −1 to 1 with the sign of d value / d log k
// Since dt / d log k = tδ, each slope is a difference of two products of sums, and needs no logarithm.
//
// It may also give a lower bound, by which a search stops early:
//   misfit(sums)      a sum that only grows with k
//   misfit_at(value)  the misfit past which no k can rival a minimum of this value
#pragma once

#include "model/simd/spectra.hpp"
#include "runtime/simd/elementary.hpp"
#include "select/simd/root.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// A k is plausible if its REML value is within this of the least. As REML is minus twice a log
// likelihood, that is the likelihood interval of one standard error.
constexpr double kPlausibleExcess = 1;

// What AICc, GCV and REML are made of. They share one pass over the spectrum, and so its divisions;
// the compiler drops the sums that a caller does not read.
struct FitSums {
  RIDGEKIT_INLINE FitSums(const LaneSpectra& s, Vec k) : rss(s.rss()), penalised(s.rss()), dof(s.dof()) {
    s.for_components([&](Index j, double count) {
      const auto [kept, lost] = Shrinkage(s.lam(j), k);
      const Vec added = s.explained(j) * lost, growth = added * kept;
      rss += added * lost;
      half_rss_slope += growth * lost;
      penalised += added;
      penalised_slope += growth;
      dof += count * lost;
      dof_slope += count * lost * kept;
      edf += count * kept;
    });
  }

  Vec rss;        // RSS_k = RSS_OLS + Σ t²e
  Vec penalised;  // RSS_k + k ‖α̂(k)‖² = RSS_OLS + Σ te
  Vec dof;        // n₀ − edf, summed from t so that it does not cancel
  Vec edf = 0.0;
  Vec half_rss_slope = 0.0, penalised_slope = 0.0, dof_slope = 0.0;  // in log k
};

// A k below which AICc, GCV, REML and the plug-in MSE all fall. Each component's part of their slopes
// is negative while k α̂² < RSS_OLS / n; half of that leaves room for rounding. With no residual there
// is no such k, and the search starts where every t is within its tolerance of the limit at 0.
inline Vec falling_until(const LaneSpectra& s) {
  constexpr double kNegligibleLoss = 1e-9;
  Vec largest = 0.0;
  for (Index j = 0; j < s.all.rank; ++j) largest = max(largest, squared(s.alpha(j)));
  return select(s.rss() > 0.0, 0.5 * s.rss() / (s.rows() * largest), kNegligibleLoss * s.lam_min());
}

struct FitCriterion {
  const LaneSpectra& s;

  Vec start() const { return falling_until(s); }
  RIDGEKIT_INLINE FitSums sums(Vec k) const { return {s, k}; }
  static Vec misfit(const FitSums& at) { return at.rss; }
};

// The corrected Akaike criterion (Hurvich, Simonoff and Tsai 1998): log RSS_k + 2 (m + 1) / (n − m − 2),
// where m is edf plus the intercept. It is infinite unless m < n − 2.
struct Aicc : FitCriterion {
  Vec value(Vec k) const {
    const FitSums at = sums(k);
    return select(at.dof > 2.0, logarithm(at.rss) + 2.0 * (s.rows() - at.dof + 1.0) / (at.dof - 2.0),
                  Vec(kInfinity));
  }
  Vec slope(const FitSums& at) const {
    return balance(at.half_rss_slope * squared(max(at.dof - 2.0, Vec(0.0))),
                   (s.rows() - 1.0) * at.dof_slope * at.rss);
  }
  Vec misfit_at(Vec value) const { return exponential(value); }
};

// Generalised cross-validation (Golub, Heath and Wahba 1979): the logarithm of n RSS_k / (n₀ − edf)².
struct LogGcv : FitCriterion {
  Vec value(Vec k) const {
    const FitSums at = sums(k);
    return select(at.dof > 0.0, logarithm(s.rows() * at.rss / squared(at.dof)), Vec(kInfinity));
  }
  Vec slope(const FitSums& at) const {
    return balance(at.half_rss_slope * max(at.dof, Vec(0.0)), at.dof_slope * at.rss);
  }
  Vec misfit_at(Vec value) const { return exponential(value) * (s.rows() + 1.0); }
};

// Minus twice the restricted log likelihood, with α ~ N(0, σ² / k) and σ² profiled out:
// n₀ log(RSS_OLS + Σ te) − Σ log t.
struct Reml : FitCriterion {
  Vec value(Vec k) const {
    // Σ log t is taken as the logarithm of a product, which is emptied before it can underflow:
    // one more factor is at least least_k() / λ_max, which is far above 1e-200.
    constexpr double kSmallProduct = 1e-100;
    Vec penalised = s.rss(), product = 1.0, logarithms = 0.0;
    for (Index j = 0; j < s.all.rank; ++j) {
      const Vec lost = Shrinkage(s.lam(j), k).lost;
      penalised += s.explained(j) * lost;
      if (s.all.counts) [[unlikely]] {
        logarithms += s.all.counts[j] * logarithm(lost);
        continue;
      }
      product *= lost;
      if (const Mask small = product < kSmallProduct; any(small)) {
        logarithms += select(small, logarithm(product), Vec(0.0));
        product = select(small, Vec(1.0), product);
      }
    }
    return s.free_rows() * logarithm(penalised) - (logarithms + logarithm(product));
  }
  Vec slope(const FitSums& at) const {
    return balance(s.free_rows() * at.penalised_slope, at.edf * at.penalised);
  }
  static Vec misfit(const FitSums& at) { return at.penalised; }
  Vec misfit_at(Vec value) const { return exponential((value + kPlausibleExcess) / s.free_rows()); }
};

// If α̂ = α + ε, a component's squared error is (δε − tα)² = δ² noise − 2δt cross + t² signal, where
// these are ε², εα and α², or their expectations.
struct ErrorTerms {
  Vec noise, cross, signal;
};

// The logarithm of the coefficients' squared error. `terms(j)` gives component j's ErrorTerms.
template <class Terms>
struct LogRisk {
  struct Sums {
    Vec rise = 0.0, fall = 0.0;
  };

  const LaneSpectra& s;
  Vec first_k;
  Terms terms;

  Vec start() const { return first_k; }
  Vec value(Vec k) const {
    const Vec risk = s.sum([&](Index j) {
      const auto [kept, lost] = Shrinkage(s.lam(j), k);
      const auto [noise, cross, signal] = terms(j);
      return kept * (kept * noise - 2.0 * lost * cross) + squared(lost) * signal;
    });
    return logarithm(max(risk, Vec(kNearlyZero)));  // rounding can take a risk of 0 below it
  }
  Sums sums(Vec k) const {
    Sums at;
    for (Index j = 0; j < s.all.rank; ++j) {
      const auto [kept, lost] = Shrinkage(s.lam(j), k);
      const auto [noise, cross, signal] = terms(j);
      at.rise += kept * lost * lost * (signal + cross);
      at.fall += kept * lost * kept * (noise + cross);
    }
    return at;
  }
  Vec slope(const Sums& at) const { return balance(at.rise, at.fall); }
};

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
