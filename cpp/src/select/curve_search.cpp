// Minimises held-out error curves by Chebyshev interpolation, with as a rule a single pass over the rows.
//
// In s = log((1 + k/a) / (1 + k/b)), k from 0 to ∞ is the interval from 0 to log(b/a), and poles in
// [−b, −a] all lie π off the real axis. So the interpolant converges geometrically (Bernstein): a few dozen
// nodes pin the whole curve, and the interpolant is searched instead. Its error is relative to the curve's
// largest value. Where that leaves the minimum in doubt, the search zooms in on the stretch that may hold it.
#include "select/curve_search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/numbers.hpp"
#include "select/kernels.hpp"

namespace ridgekit {
namespace {

constexpr double kLogAccuracy = 22;          // the interpolant errs by about e to minus this
constexpr double kValueTolerance = 1e-7;     // relative, in the least error
constexpr double kPositionTolerance = 1e-5;  // relative, in k
constexpr double kRoundingLevel = 64 * kEpsilon;
// At k = 0 an exact fit's errors are those of the stand-in, some 1e-80 of the largest.
constexpr double kZeroShare = 1e-60;
constexpr int kMaxZooms = 10;
constexpr Index kMostDensity = 8;

// The nodes between which a target's minimum must lie.
struct Doubt {
  Index first, last, target;
  auto operator<=>(const Doubt&) const = default;
};

// They are those whose values the interpolant's error could bring down to the least, and their neighbours.
Doubt doubt_about(const CurveMinimum& found, std::span<const double> curve, const Vector& nodes,
                  Index target) {
  const Index last = std::ssize(nodes) - 1;
  // A dip between two nodes may lie below them all, by more than Clenshaw's recurrence can have rounded.
  const double rounding = kEpsilon * square(static_cast<double>(last) / 8) * std::ranges::max(curve);
  const double level = std::min(std::ranges::min(curve), found.value + rounding) + 8 * found.error;
  Doubt doubt{last, 0, target};
  for (Index i = 0; i <= last; ++i) {
    const Index before = std::max<Index>(i - 1, 0), after = std::min(i + 1, last);
    if (curve[i] > level && !(nodes[before] < found.x && found.x < nodes[after])) continue;
    doubt.first = std::min(doubt.first, before);
    doubt.last = after;
  }
  return doubt;
}

// Zooming helps if it halves the interval, or leaves out a peak that the error was relative to.
bool is_worth_zooming(const Doubt& doubt, std::span<const double> curve, const Vector& nodes) {
  const double largest_within = std::ranges::max(curve.subspan(doubt.first, doubt.last - doubt.first + 1));
  return nodes[doubt.last] - nodes[doubt.first] < 1 || 100 * largest_within < std::ranges::max(curve);
}

Vector chebyshev_nodes(Index count) {
  Vector nodes(count);
  for (Index i = 0, last = count - 1; i < count / 2; ++i) {
    nodes[last - i] = std::cos(std::numbers::pi * static_cast<double>(i) / static_cast<double>(last));
    nodes[i] = -nodes[last - i];
  }
  return nodes;
}

class Search {
 public:
  Search(const Curves& curves, Minima minima, double nearest, double farthest)
      : curves_(curves),
        minima_(minima),
        nearest_(nearest),
        farthest_(farthest),
        length_(std::log(farthest / nearest)) {}

  void search_all(std::span<const Index> targets) { search(0, length_, targets, 0, 1); }

 private:
  double k_at(double s) const {
    return s >= length_ ? kInfinity : s <= 0 ? 0 : -nearest_ * std::expm1(s) / std::expm1(s - length_);
  }

  // Each further node gains a factor of ρ, where log ρ = asinh(2π / width) for poles π off the interval.
  static Index node_count(double width) {
    return padded(static_cast<Index>(kLogAccuracy / std::asinh(2 * std::numbers::pi / width)) + 3 +
                  (width < 1 ? 6 : 0));
  }

  void search(double low, double high, std::span<const Index> targets, int zooms, Index density) {
    const Index count = density * node_count(high - low), last = count - 1;
    const auto s_at = [=](double x) { return x >= 1 ? high : low + (high - low) * (x + 1) / 2; };
    const Vector nodes = chebyshev_nodes(count);
    Vector ks(count), work(3 * count);
    for (Index i = 0; i < count; ++i) ks[i] = k_at(s_at(nodes[i]));
    double nearest = nearest_;
    const Matrix values = curves_(ks, targets, nearest);

    Buffer<Doubt> doubts;
    for (Index row = 0; row < std::ssize(targets); ++row) {
      const std::span<const double> curve(values[row], count);
      const CurveMinimum found =
          select_kernels().interpolant_minimum(nodes.data(), curve.data(), count, work.data());
      const double s = s_at(found.x), s_error = found.x_error * (high - low) / 2;
      const double largest = std::ranges::max(curve);
      const bool exact = low == 0 && largest > 0 && curve[0] <= kZeroShare * largest;
      minima_.value[targets[row]] = exact ? 0 : std::max(found.value, 0.0);
      minima_.k[targets[row]] = exact ? 0 : std::isnan(found.error) ? kNaN : k_at(s);
      const bool placed = s_error <= kPositionTolerance * std::min({s, length_ - s, 1.0});
      const bool found_it = found.error <= (placed ? kValueTolerance : kRoundingLevel) * found.value;
      if (exact || found_it || zooms == kMaxZooms || !(found.error > 0)) continue;

      const Doubt doubt = doubt_about(found, curve, nodes, targets[row]);
      if (is_worth_zooming(doubt, curve, nodes)) {
        doubts.push_back(doubt);
      } else if (found.error > kValueTolerance * found.value && density < kMostDensity) {
        doubts.push_back({0, last, doubt.target});  // again, with more nodes
      }
    }

    if (zooms == 0 && !doubts.empty() && nearest < nearest_ / 2) {
      Buffer<Index> again;
      for (const Doubt& doubt : doubts) again.push_back(doubt.target);
      return Search(curves_, minima_, nearest / 2, farthest_).search_all(again);
    }
    // Targets that doubt the same stretch share a pass.
    std::ranges::sort(doubts);
    Buffer<Index> group;
    for (auto doubt = doubts.begin(); doubt != doubts.end(); ++doubt) {
      group.push_back(doubt->target);
      const auto next = doubt + 1;
      if (next != doubts.end() && next->first == doubt->first && next->last == doubt->last) continue;
      const bool whole = doubt->last - doubt->first == last;
      search(s_at(nodes[doubt->first]), s_at(nodes[doubt->last]), group, zooms + 1, whole ? 2 * density : 1);
      group.clear();
    }
  }

  const Curves& curves_;
  Minima minima_;
  double nearest_, farthest_, length_;
};

}  // namespace

void minimize_curves(const Curves& curves, std::span<const Index> targets, double nearest, double farthest,
                     bool shared_k, Minima minima) {
  if (!shared_k) return Search(curves, minima, nearest, farthest).search_all(targets);
  const auto summed = [&](std::span<const double> ks, std::span<const Index>, double& pole) {
    const Matrix each = curves(ks, targets, pole);
    Matrix sum(1, each.columns());
    for (Index t = 0; t < each.rows(); ++t)
      std::transform(each[t], each[t] + each.columns(), sum[0], sum[0], std::plus());
    return sum;
  };
  Search(std::ref(summed), minima, nearest, farthest).search_all(targets.first(1));
  const double k = minima.k[targets[0]];
  const Matrix values = curves({&k, 1}, targets, nearest);
  for (Index t = 0; t < values.rows(); ++t) minima.k[targets[t]] = k, minima.value[targets[t]] = values[t][0];
}

}  // namespace ridgekit
