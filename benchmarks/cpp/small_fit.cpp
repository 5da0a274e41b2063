// The latency of one small fit through a Workspace, beside hand-written Eigen code. Each fit is timed
// alone, clock reading included. Exits with 1 if the results disagree.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <ridgekit/ridgekit.hpp>
#include <vector>

#include "by_hand.hpp"

namespace {

constexpr int kSamples = 256;  // too many for the branch predictor to learn
constexpr int kRounds = 200;
constexpr double kGiven = 2.5;
// The least speed that is wanted, relative to Eigen's at a fixed size.
constexpr double kMustGiven = 0.9, kMustTuned = 1.2;

template <class S>
class Race {
  static constexpr int kRows = S::kRows, kColumns = S::kColumns;
  using Sample = typename S::Sample;
  using Estimate = typename S::Estimate;
  using Fitter = std::function<Estimate(const Sample&)>;

 public:
  // Prints a line for each way to choose k. False if any results disagree.
  bool run() const {
    using ridgekit::Choice;
    const auto sized = S::sized_at_run_time(), fixed = S::sized_at_compile_time();
    const auto at_given = [](auto solve) {
      return [=](const Sample& sample) { return solve(sample, kGiven); };
    };
    return race("given k", Choice(kGiven), at_given(sized.given), at_given(fixed.given), 1e-9, kMustGiven) &&
           race("hkb", Choice("p * s2 / sum(alpha**2)"), sized.hkb, fixed.hkb, 1e-9, kMustTuned) &&
           race("kibria_gm", Choice("gmean(s2 / alpha**2)"), sized.kibria_gm, fixed.kibria_gm, 1e-9,
                kMustTuned) &&
           race("auto", Choice(), sized.automatic, fixed.automatic, 1e-4, kMustTuned);
  }

 private:
  // Predictors equicorrelated at 0.9.
  static std::vector<Sample> draw_samples() {
    std::mt19937_64 generator(0);
    std::normal_distribution<double> normal;
    std::vector<Sample> samples(kSamples);
    for (Sample& sample : samples) {
      for (int i = 0; i < kRows; ++i) {
        const double common = std::sqrt(0.9) * normal(generator);
        sample.y[i] = normal(generator);
        for (int j = 0; j < kColumns; ++j) {
          sample.x[i * kColumns + j] = common + std::sqrt(0.1) * normal(generator);
          sample.y[i] += sample.x[i * kColumns + j] * (j + 1) / kColumns;
        }
      }
    }
    return samples;
  }

  static bool agree(const Estimate& a, const Estimate& b, double tolerance) {
    const auto near = [=](double x, double y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); };
    return near(a.k, b.k) && near(a.intercept, b.intercept) && std::ranges::equal(a.coef, b.coef, near);
  }

  // Sorted nanoseconds per fitter. They take turns, so that a noisy spell falls on all alike.
  std::vector<std::vector<double>> measure(const std::vector<Fitter>& fitters) const {
    using Clock = std::chrono::steady_clock;
    std::vector<std::vector<double>> times(fitters.size());
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t f = 0; f < fitters.size(); ++f) {
        for (const Sample& sample : samples_) {
          const auto start = Clock::now();
          fitters[f](sample);
          times[f].push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
        }
      }
    }
    for (std::vector<double>& series : times) std::ranges::sort(series);
    return times;
  }

  bool race(const char* name, const ridgekit::Choice& choice, const Fitter& sized, const Fitter& fixed,
            double tolerance, double must) const {
    ridgekit::Workspace workspace;
    const auto ours = [&](const Sample& sample) {
      const ridgekit::Fit& fit = workspace.fit({ridgekit::Table::row_major(sample.x.data(), kRows, kColumns),
                                                ridgekit::Table::vector(sample.y.data(), kRows)},
                                               choice);
      Estimate estimate{fit.k[0], fit.intercept[0], {}};
      std::copy_n(fit.coef[0], kColumns, estimate.coef.begin());
      return estimate;
    };
    for (const Sample& sample : samples_) {
      for (const Estimate& expected : {sized(sample), fixed(sample)}) {
        const Estimate seen = ours(sample);
        if (agree(seen, expected, tolerance)) continue;
        std::printf("%s: Eigen disagrees (its k is %.12g, ours %.12g)\n", name, expected.k, seen.k);
        return false;
      }
    }
    const auto times = measure({ours, sized, fixed});
    const std::size_t median = times[0].size() / 2, tail = times[0].size() * 99 / 100;
    const double ratio = times[2][median] / times[0][median];
    std::printf("%d x %d  %-10s %8.0f %6.0f %14.0f %11.0f %6.2f %5.1f %s\n", kRows, kColumns, name,
                times[0][median], times[0][tail], times[1][median], times[2][median], ratio, must,
                ratio >= must ? "met" : "MISSED");
    return true;
  }

  std::vector<Sample> samples_ = draw_samples();
};

}  // namespace

int main() {
  std::printf("Median ns at SIMD level %s. The ratio is Eigen's time at a fixed size over ours.\n",
              ridgekit::simd_level());
  std::printf("%-7s %-10s %8s %6s %14s %11s %6s %5s\n", "shape", "k", "ridgekit", "p99", "Eigen run-time",
              "Eigen fixed", "ratio", "must");
  return Race<Smaller>().run() && Race<Larger>().run() ? 0 : 1;
}
