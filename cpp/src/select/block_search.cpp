// A compass search on the logarithms of the ratios between the blocks' ks. One decomposition at a set of
// ratios gives every target its best common k, and its criterion there. So the targets share the search: each
// proposes the neighbours of its best point, and the points that most of them propose are tried for all.
#include "select/block_search.hpp"

#include <map>
#include <set>

#include "runtime/threads.hpp"
#include "select/folds.hpp"

namespace ridgekit {
namespace {

// The ratios are whole powers of 10^(1/64), from 1 to a million. The first step is a factor of 100.
constexpr int kPerDecade = 64, kHighestPower = 6 * kPerDecade, kFirstStep = 2 * kPerDecade;
// How many points may be tried, per block. Many targets have their best ratios all over, and a few points
// come near enough to each.
constexpr Index kManyTargets = 32, kPointsForMany = 8, kPointsForFew = 100;

using Powers = std::vector<int>;

class BlockSearch {
 public:
  BlockSearch(const BlockProblem& problem, const Choice& choice, const Data* data, const Tuning& tuning)
      : problem_(problem),
        choice_(choice),
        data_(data),
        tuning_(tuning),
        targets_(problem.base.basis.targets),
        best_(targets_.size(), Powers(problem.blocks(), 0)),
        k_(targets_.size()),
        value_(targets_.size()) {
    std::iota(targets_.begin(), targets_.end(), 0);
  }

  Index tried() const { return std::ssize(tried_); }

  void try_points(const std::vector<Powers>& points) {
    const Basis& basis = problem_.base.basis;
    const double order = std::min(static_cast<double>(basis.order()), basis.free_rows());
    std::vector<Selected> found(points.size());
    parallel_blocks(std::ssize(points), 1,
                    threads_for(10 * order * order * (order + static_cast<double>(basis.targets))),
                    [&](Index i, Index) { found[i] = select_at(points[i]); });
    for (Index i = 0; i < std::ssize(points); ++i) {
      Selected& selected = found[i];
      selected.value.resize(targets_.size(), kNaN);  // there is none if no column varies
      const bool is_first = tried_.empty();
      const bool sum_falls = std::reduce(selected.value.begin(), selected.value.end()) <
                             std::reduce(value_.begin(), value_.end());
      for (const Index t : targets_) {
        if (is_first || (tuning_.shared_k ? sum_falls : selected.value[t] < value_[t]))
          best_[t] = points[i], k_[t] = selected.k[t], value_[t] = selected.value[t];
      }
      tried_.insert(points[i]);
    }
  }

  // At most `most` new points, a step away from some target's best, with the most wanted first.
  std::vector<Powers> proposals(int step, Index most) const {
    std::map<Powers, Index> at_best, votes;
    for (const Powers& point : best_) ++at_best[point];
    for (const auto& [point, count] : at_best) {
      for (Index g = 0; g < problem_.blocks(); ++g) {
        for (const int change : {step, -step}) {
          if (Powers next = moved(point, g, change); !tried_.contains(next)) votes[std::move(next)] += count;
        }
      }
    }
    std::vector<Powers> points;
    for (const auto& entry : votes) points.push_back(entry.first);
    std::ranges::sort(points, [&](const Powers& a, const Powers& b) {
      return std::tie(votes[b], a) < std::tie(votes[a], b);
    });
    points.resize(std::min(std::ssize(points), most));
    return points;
  }

  BlockChoice result() const {
    BlockChoice result{Matrix(std::ssize(targets_), problem_.blocks()), k_, value_};
    for (const Index t : targets_) std::ranges::copy(ratios_of(best_[t]), result.ratios[t]);
    return result;
  }

 private:
  static Vector ratios_of(const Powers& point) {
    Vector ratios;
    for (const int power : point) ratios.push_back(std::pow(10.0, static_cast<double>(power) / kPerDecade));
    return ratios;
  }

  // The least power stays 0.
  Powers moved(Powers point, Index block, int change) const {
    if (problem_.traces[block] == 0) return point;
    point[block] += change;
    int least = kHighestPower;
    for (Index g = 0; g < problem_.blocks(); ++g)
      least = problem_.traces[g] > 0 ? std::min(least, point[g]) : least;
    for (Index g = 0; g < problem_.blocks(); ++g)
      point[g] = problem_.traces[g] > 0 ? std::min(point[g] - least, kHighestPower) : 0;
    return point;
  }

  Selected select_at(const Powers& point) const {
    const auto [penalty, problem] = problem_.at(ratios_of(point), targets_);
    const Detail detail = choice_.method() == Method::loo ? Detail::shrink : Detail::rough;
    return select_k(choice_, problem, decompose(problem.basis, problem.reduction, detail), data_, tuning_);
  }

  const BlockProblem& problem_;
  const Choice& choice_;
  const Data* data_;
  const Tuning& tuning_;
  Buffer<Index> targets_;
  std::set<Powers> tried_;
  std::vector<Powers> best_;
  Vector k_, value_;
};

}  // namespace

BlockChoice search_blocks(const BlockProblem& problem, const Choice& choice, const Data* data, Tuning tuning,
                          const Blocks& blocks) {
  tuning.wants_values = true;
  std::optional<SplitRows> split;  // summed once for all points
  if (choice.method() == Method::cv && SplitRows::repays(*data, tuning.folds))
    tuning.split = &split.emplace(*data, tuning.folds, problem.base.basis.intercept);
  const bool many = problem.base.basis.targets >= kManyTargets && !tuning.shared_k;
  const Index most = problem.blocks() * (many ? kPointsForMany : kPointsForFew);
  BlockSearch search(problem, choice, data, tuning);
  search.try_points({Powers(problem.blocks(), 0)});
  for (int step = kFirstStep; step > 0; step /= 2) {
    // Each size of step may use half of what is left.
    const Index limit = search.tried() + ceil_divide(most - search.tried(), 2);
    while (search.tried() < limit) {
      if (blocks.progress) blocks.progress(search.tried(), most);
      const std::vector<Powers> points =
          search.proposals(step, std::min(limit - search.tried(), 2 * problem.blocks()));
      if (points.empty()) break;
      search.try_points(points);
    }
  }
  if (blocks.progress) blocks.progress(most, most);
  return search.result();
}

}  // namespace ridgekit
