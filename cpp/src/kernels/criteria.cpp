// The criteria that need only a spectrum, and their global minima over k in [0, ∞].
//
// Each gives its value, and the sign of its slope in log k. With t = 1 − δ, dt / dlog k = tδ, so a
// slope is a difference of two sums that need no logarithm.
#include "kernels/elementary.hpp"
#include "kernels/root.hpp"
#include "kernels/spectra.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

constexpr double kLogTolerance = 1e-8;

// Below this k the slopes of AICc, GCV, REML and the plug-in MSE are all negative. With no
// residual there is no such k, and the scan starts where the limit at 0 has been reached.
Vec falling_until(const LaneSpectra& s) {
  Vec largest = 0.0;
  for (Index j = 0; j < s.all.rank; ++j) largest = max(largest, squared(s.alpha(j)));
  return select(s.rss() > 0.0, 0.5 * s.rss() / (s.rows() * largest), 1e-9 * s.lam_min());
}

// RSS_k and n₀ − edf, with half the slope of the first and the slope of the second.
struct Residuals {
  Residuals(const LaneSpectra& s, Vec k) : rss(s.rss()), dof(s.dof()) {
    for (Index j = 0; j < s.all.rank; ++j) {
      const Shrinkage shrinkage(s.lam(j), k);
      const Vec added = s.explained(j) * squared(shrinkage.lost);
      rss += added;
      rss_slope += added * shrinkage.kept;
      dof += shrinkage.lost;
      dof_slope += shrinkage.lost * shrinkage.kept;
    }
  }
  Vec rss, dof, rss_slope = 0.0, dof_slope = 0.0;
};

struct Aicc {
  const LaneSpectra& s;

  Vec start() const { return falling_until(s); }
  Vec value(Vec k) const {
    const Residuals r(s, k);
    return select(r.dof > 2.0, logarithm(r.rss) + 2.0 * (s.rows() - r.dof + 1.0) / (r.dof - 2.0),
                  Vec(kInfinity));
  }
  Vec slope(Vec k) const {
    const Residuals r(s, k);
    return balance(r.rss_slope * squared(max(r.dof - 2.0, Vec(0.0))), (s.rows() - 1.0) * r.dof_slope * r.rss);
  }
};

struct LogGcv {
  const LaneSpectra& s;

  Vec start() const { return falling_until(s); }
  Vec value(Vec k) const {
    const Residuals r(s, k);
    return select(r.dof > 0.0, logarithm(r.rss / squared(r.dof)), Vec(kInfinity));
  }
  Vec slope(Vec k) const {
    const Residuals r(s, k);
    return balance(r.rss_slope * max(r.dof, Vec(0.0)), r.dof_slope * r.rss);
  }
};

struct Reml {
  const LaneSpectra& s;

  Vec start() const { return falling_until(s); }
  Vec value(Vec k) const {
    // One logarithm serves many factors: the product is only emptied when it nears underflow.
    Vec penalised = s.rss(), product = 1.0, logarithms = 0.0;
    for (Index j = 0; j < s.all.rank; ++j) {
      const Vec lost = Shrinkage(s.lam(j), k).lost;
      penalised += s.explained(j) * lost;
      product *= lost;
      if (const Mask small = product < 1e-100; any(small)) {
        logarithms += select(small, logarithm(product), Vec(0.0));
        product = select(small, Vec(1.0), product);
      }
    }
    return s.free_rows() * logarithm(penalised) - (logarithms + logarithm(product));
  }
  Vec slope(Vec k) const {
    Vec penalised = s.rss(), rise = 0.0, edf = 0.0;
    for (Index j = 0; j < s.all.rank; ++j) {
      const Shrinkage shrinkage(s.lam(j), k);
      const Vec added = s.explained(j) * shrinkage.lost;
      penalised += added;
      rise += added * shrinkage.kept;
      edf += shrinkage.kept;
    }
    return balance(s.free_rows() * rise, edf * penalised);
  }
};

// A component's squared error is δ² noise − 2δt cross + t² signal.
struct ErrorTerms {
  Vec noise, cross, signal;
};

template <class Terms>
struct LogRisk {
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
    return logarithm(max(risk, Vec(1e-300)));
  }
  Vec slope(Vec k) const {
    Vec rise = 0.0, fall = 0.0;
    for (Index j = 0; j < s.all.rank; ++j) {
      const auto [kept, lost] = Shrinkage(s.lam(j), k);
      const auto [noise, cross, signal] = terms(j);
      rise += kept * lost * lost * (signal + cross);
      fall += kept * lost * kept * (noise + cross);
    }
    return balance(rise, fall);
  }
};

// Local minima, offered in order of k. Positions are log k, infinite at either end.
struct Minima {
  Vec best = kInfinity, value = kInfinity;
  Vec last_close = kInfinity;  // the last whose value is within 1 of the best

  void offer(Mask offered, Vec position, Vec candidate) {
    const Mask wins = offered & (candidate <= value + 16 * kEpsilon * (1.0 + abs(value)));  // ties go up
    best = select(wins, position, best);
    value = select(wins, candidate, value);
    last_close = select(offered & (candidate <= value + 1.0), position, last_close);
  }
};

// Steps through log k. Among the eigenvalues a slope varies on a scale of about 1; beyond them it
// has at most one root each way, so the steps grow.
template <class Criterion>
class Scan {
 public:
  explicit Scan(const Criterion& criterion) : criterion_(criterion) {
    const LaneSpectra& s = criterion.s;
    low_ = logarithm(s.lam_min()) - kMargin;
    high_ = logarithm(s.lam_max()) + kMargin;
    x = logarithm(max(criterion.start(), s.least_k()));
    visit(select(x < high_ + kTail, x, high_ + kTail));
  }

  Mask unfinished() const { return x < high_ + kTail; }
  void advance() { visit(select(unfinished(), step_from(x), x)); }

  Vec x, slope;

 private:
  static constexpr double kStep = 0.5, kMargin = 1.5, kTail = 26;

  Vec step_from(Vec from) const {
    return max(from + kStep, max(0.5 * (from + low_ + 2 * kStep), 3.0 * from - (2.0 * high_ - kStep)));
  }

  // If the lanes hold one problem, they look at the next few points in one go.
  void visit(Vec point) {
    x = point;
    if (!criterion_.s.all.alike) return void(slope = criterion_.slope(exponential(point)));
    if (seen_ == kLanes) {
      Vec points = point;
      for (Index i = 1; i < kLanes; ++i)
        points = select(lane_numbers() == static_cast<double>(i), point = step_from(point), points);
      store(ahead_, criterion_.slope(exponential(min(points, high_ + 3 * kTail))));
      seen_ = 0;
    }
    slope = ahead_[seen_++];
  }

  const Criterion& criterion_;
  Vec low_, high_;
  double ahead_[kLanes];
  Index seen_ = kLanes;
};

// Scans for slopes that turn upward, and refines each turn.
template <class Criterion>
Minima minima_of(const Criterion& criterion) {
  const LaneSpectra& s = criterion.s;
  const auto slope = [&](Vec x) { return criterion.slope(exponential(x)); };
  Scan scan(criterion);
  Vec x = scan.x, here = scan.slope;
  Minima minima;
  if (any(here >= 0.0)) minima.offer(here >= 0.0, -kInfinity, criterion.value(s.least_k()));
  // Turns wait until a lane finds another, so that the lanes are mostly refined together.
  Bracket turn{x, here, x, here};
  Mask waiting(false);
  const auto refine = [&] {
    const Vec root = find_root(slope, turn, waiting, kLogTolerance);
    minima.offer(waiting, root, criterion.value(exponential(root)));
    waiting = Mask(false);
  };
  for (Mask scanning = scan.unfinished(); any(scanning); scanning = scan.unfinished()) {
    scan.advance();
    const Vec next = scan.x, there = scan.slope;
    if (const Mask turns = scanning & (here < 0.0) & (there >= 0.0); any(turns)) {
      if (any(turns & waiting)) refine();
      turn = {select(turns, x, turn.a), select(turns, here, turn.f_a), select(turns, next, turn.b),
              select(turns, there, turn.f_b)};
      waiting = waiting | turns;
    }
    x = next;
    here = there;
  }
  if (any(waiting)) refine();
  minima.offer(Mask(true), kInfinity, criterion.value(s.most_k()));
  return minima;
}

// AICc's k, or the largest k that REML finds plausible if that is smaller.
Vec automatic(const LaneSpectra& s) {
  const Reml reml{s};
  const Vec wanted = minima_of(Aicc{s}).best;
  const Minima plausible = minima_of(reml);
  const Mask exact = (s.rss() == 0.0) & (s.dof() > 0.0);  // REML is −∞ at 0
  Mask beyond = (wanted > plausible.last_close) & ~exact;
  Vec chosen = wanted;
  if (any(beyond)) {
    const auto excess = [&](Vec x) {
      const Vec over = reml.value(exponential(x)) - plausible.value - 1.0;
      return over / (1.0 + abs(over));
    };
    const Vec lowest = logarithm(s.least_k()), highest = logarithm(s.most_k());
    const Vec from = clip(plausible.last_close, lowest, highest), to = clip(wanted, lowest, highest);
    const Vec at_wanted = excess(to);
    beyond = beyond & (at_wanted > 0.0);
    if (any(beyond))
      chosen = select(beyond, find_root(excess, {from, excess(from), to, at_wanted}, beyond, kLogTolerance),
                      wanted);
  }
  return select(exact, Vec(-kInfinity), chosen);
}

template <class Terms>
Vec least_risk(const LaneSpectra& s, Vec first_k, Terms terms) {
  return minima_of(LogRisk<Terms>{s, first_k, terms}).best;
}

Vec best_log_k(Method criterion, const LaneSpectra& s) {
  switch (criterion) {
    case Method::aicc: return minima_of(Aicc{s}).best;
    case Method::gcv: return minima_of(LogGcv{s}).best;
    case Method::reml: return minima_of(Reml{s}).best;
    case Method::min_mse:
      return least_risk(s, falling_until(s), [&, s2 = s.rss() / s.dof()](Index j) {
        return ErrorTerms{s2 / s.lam(j), 0.0, squared(s.alpha(j))};
      });
    case Method::best_constant:
      return least_risk(s, s.least_k(), [&](Index j) {
        return ErrorTerms{s.at(s.all.noise, j), 0.0, squared(s.at(s.all.truth, j))};
      });
    case Method::oracle:
      return least_risk(s, 1e-20 * s.lam_min(), [&](Index j) {
        const Vec truth = s.at(s.all.truth, j), error = s.alpha(j) - truth;
        return ErrorTerms{squared(error), error * truth, squared(truth)};
      });
    default: return automatic(s);
  }
}

void minimize(Method criterion, const Spectra& spectra, double* k) {
  for_each_vector(spectra, k, [&](const LaneSpectra& s) { return exponential(best_log_k(criterion, s)); });
}

void evaluate(Method criterion, const Spectra& spectra, const double* ks, double* values) {
  for_each_vector(spectra, values, [&](const LaneSpectra& s) {
    const Vec given = s.at(ks, 0), k = clip(given, s.least_k(), s.most_k());
    // At k = 0 the stand-in gives the limit only where that is finite.
    const Mask zero = given == 0.0, exact = s.rss() == 0.0;
    if (criterion == Method::gcv)
      return select(zero & exact & (s.dof() > 0.0), Vec(0.0), exponential(LogGcv{s}.value(k)));
    const Vec unbounded = select(exact, Vec(-kInfinity), Vec(kInfinity));
    if (criterion == Method::reml) return select(zero & (s.dof() > 0.0), unbounded, Reml{s}.value(k));
    return select(zero & exact & (s.dof() > 2.0), unbounded, Aicc{s}.value(k));
  });
}

}  // namespace

void install_criteria(Kernels& table) {
  table.minimize = minimize;
  table.evaluate = evaluate;
}

}  // namespace ridgekit::RIDGEKIT_LEVEL
