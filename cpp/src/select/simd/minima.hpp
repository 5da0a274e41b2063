// The global minimum of a criterion over k in [0, ∞].
//
// A criterion can have several local minima. So its slope is scanned on a grid in log k, each turn from
// falling to rising is refined to a root of the slope, and the values there and at the two ends are
// compared. The scan stops once the fit is too poor for any larger k to matter. A lane's grid, steps and
// result depend on its own problem alone.
#pragma once

#include "model/simd/spectra.hpp"
#include "select/simd/criteria.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Relative, in k. A relative change in k moves each α̂(k) by less than that, so this matches the
// accuracy promised for coefficients.
constexpr double kSearchTolerance = 1e-9;

struct Point {
  Vec k = kInfinity, value = kInfinity;

  void replace(Mask where, const Point& other) {
    k = select(where, other.k, k);
    value = select(where, other.value, value);
  }
};

// The best of the local minima, and the first and last that are plausible. They are offered in order of k.
struct Minima {
  Point best, first_plausible, last_plausible;

  void offer(Mask offered, const Point& found) {
    constexpr double kTie = 16 * kEpsilon;  // the rounding of a value. Ties go to the larger k
    const Mask wins = offered & (found.value <= best.value + kTie * (1.0 + abs(best.value)));
    // If the new best rules out the first, the old best takes its place, unless that is ruled out too.
    // That could pass over a plausible minimum only if there were four or more.
    const Vec ceiling = found.value + kPlausibleExcess;
    first_plausible.replace(wins & (first_plausible.value > ceiling), best);
    first_plausible.replace(wins & (first_plausible.value > ceiling), found);
    best.replace(wins, found);
    last_plausible.replace(offered & (found.value <= best.value + kPlausibleExcess), found);
  }
};

// The points of a scan. T is one double, or one number per lane.
template <class T>
struct Grid {
  // Each δ is a logistic curve in log k, of width 1, so among the eigenvalues a step of e^½ resolves a slope.
  static constexpr double kStep = 1.65;
  // Beyond e^1.5 times the extreme eigenvalues, every δ is on one tail of its curve. A slope is then
  // nearly linear in k or in 1 / k, with at most one root each way, and the steps can grow.
  static constexpr double kMargin = 4.5;
  // The scan ends where every δ is about 1e-12, and a criterion can barely be told from its limit.
  static constexpr double kTail = 2e11;

  Grid(T lam_min, T lam_max) : low(lam_min * (1 / kMargin)), high(lam_max * kMargin), end(high * kTail) {}

  T after(T k) const {
    if (!any(k < low || k > high)) return k * kStep;
    const T next = k * kStep * select(k < low, sqrt(low / k), max(T(1.0), (k / high) * (k / high)));
    return select(next < end, next, end);
  }

  T low, high, end;
};

// Turns the brackets that the searches hold into minima.
template <class... Searches>
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE void refine(Searches&... searches) {
  [&](auto... secants) {
    converge(secants...);
    (searches.accept(secants.x), ...);
  }(searches.secant()...);
}

// One criterion's progress along a scan.
template <class Criterion>
class Search {
 public:
  explicit Search(const Criterion& criterion, double tolerance = kSearchTolerance)
      : criterion(criterion), tolerance_(tolerance) {}

  // The first point. A criterion that already rises there has a minimum at 0.
  void begin(Vec k, Vec slope) {
    held_ = {k, slope, k, slope};
    slope_ = slope;
    if (any(slope >= 0.0)) minima.offer(slope >= 0.0, {0.0, criterion.value(criterion.s.least_k())});
  }

  // The next point of each lane. A test for a turn before hold() would often be mispredicted.
  RIDGEKIT_INLINE void advance(Vec from, Vec to, Vec slope) {
    hold((slope_ < 0.0) & (slope >= 0.0), {from, slope_, to, slope});
    slope_ = slope;
  }

  // The next kLanes points of the one problem that all lanes hold: ks[1...], after ks[0].
  void advance_alike(const double* ks, Vec there) {
    double slopes[kLanes + 1] = {slope_.first()};
    store(slopes + 1, there);
    const std::uint64_t after_fall = (there < 0.0).mask() << 1 | (slopes[0] < 0);
    for (std::uint64_t turns = after_fall & (there >= 0.0).mask(); turns; turns &= turns - 1) {
      const int i = lowest_bit(turns);
      hold(Mask(true), {ks[i], slopes[i], ks[i + 1], slopes[i + 1]});
    }
    slope_ = slopes[kLanes];
  }

  // The lanes that hold a bracket, the search for its root, and what to do with that.
  Mask waiting() const { return waiting_; }
  auto secant() const {
    return Secant([this](Vec k) { return criterion.slope(criterion.sums(k)); }, held_, waiting_, tolerance_);
  }
  void accept(Vec root) {
    minima.offer(waiting_, {root, criterion.value(root)});
    if constexpr (kIsBounded) {
      if (all(waiting_)) hopeless_ = criterion.misfit_at(minima.best.value);
    }
    waiting_ = Mask(false);
  }

  // The lanes in which no k can matter beyond the point of these sums.
  RIDGEKIT_INLINE Mask is_over([[maybe_unused]] const auto& sums) const {
    if constexpr (kIsBounded)
      return criterion.misfit(sums) > hopeless_;
    else
      return Mask(false);
  }

  // Infinity can win, or tie, unless the criterion ends in a clear rise. A scan that began above the
  // spectrum saw too little change to be sure of one.
  void end(Vec first_k) {
    constexpr double kClearRise = 1e-3;
    const Mask rises = (slope_ > kClearRise) & (first_k < criterion.s.lam_max());
    if (!all(rises)) minima.offer(~rises, {kInfinity, criterion.value(criterion.s.most_k())});
  }

  const Criterion criterion;
  Minima minima;

 private:
  static constexpr bool kIsBounded = requires(const Criterion& c, Vec value) { c.misfit_at(value); };

  // A turn waits until its lane finds another, so that the lanes are mostly refined together.
  RIDGEKIT_INLINE void hold(Mask turns, const Bracket& found) {
    if (any(turns & waiting_)) refine(*this);
    held_ = {select(turns, found.low, held_.low), select(turns, found.f_low, held_.f_low),
             select(turns, found.high, held_.high), select(turns, found.f_high, held_.f_high)};
    waiting_ = waiting_ | turns;
  }

  double tolerance_;
  Vec slope_;                 // at the latest point
  Vec hopeless_ = kInfinity;  // a misfit
  Bracket held_;
  Mask waiting_{false};
};

// Runs searches whose criteria have the same start and sums, computing those once for all.
// Without `flatten`, GCC leaves calls in the inner loop, and the sums go through memory.
template <class Lead, class... Others>
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE void scan(Search<Lead>& lead, Search<Others>&... others) {
  constexpr double kLeastStart = 1e-320;  // steps that multiply cannot leave 0
  const LaneSpectra& s = lead.criterion.s;
  const auto visit = [&](Vec k, auto take) {
    const auto sums = lead.criterion.sums(k);
    take(lead, lead.criterion.slope(sums));
    (take(others, others.criterion.slope(sums)), ...);
    if (all((lead.waiting() & ... & others.waiting()))) refine(lead, others...);
    return (lead.is_over(sums) & ... & others.is_over(sums));
  };
  const Vec start = max(lead.criterion.start(), max(s.least_k(), Vec(kLeastStart)));
  const Vec first = select(start < s.most_k(), start, s.most_k());
  visit(first, [&](auto& search, Vec slope) { search.begin(first, slope); });

  if (s.all.alike) {  // one problem, so each lane can take a point
    const Grid<double> grid(s.lam_min().first(), s.lam_max().first());
    for (double ks[kLanes + 1] = {first.first()}; ks[0] < grid.end; ks[0] = ks[kLanes]) {
      Vec points = 0.0;
      for (Index i = 0; i < kLanes; ++i) {
        ks[i + 1] = grid.after(ks[i]);
        points = select(is_lane(i), Vec(ks[i + 1]), points);
      }
      if (any(visit(points, [&](auto& search, Vec slopes) { search.advance_alike(ks, slopes); }))) break;
    }
  } else {
    const Grid<Vec> grid(s.lam_min(), s.lam_max());
    for (Vec k = first; any(k < grid.end);) {
      const Vec next = grid.after(k);
      if (all(visit(next, [&](auto& search, Vec slope) { search.advance(k, next, slope); }))) break;
      k = next;
    }
  }
  if (any((lead.waiting() | ... | others.waiting()))) refine(lead, others...);
  lead.end(first);
  (others.end(first), ...);
}

template <class Criterion>
Point global_minimum(const Criterion& criterion) {
  Search search(criterion);
  scan(search);
  return search.minima.best;
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
