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

using Fitter = std::function<Estimate(const Sample&)>;

struct Task {
  const char* name;
  ridgekit::Choice choice;
  double tolerance;
  Estimate (*by_hand)(const HandWritten&, const Sample&);
};

// Predictors equicorrelated at 0.9.
std::vector<Sample> draw_samples() {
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

bool agree(const Estimate& a, const Estimate& b, double tolerance) {
  const auto near = [=](double x, double y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); };
  return near(a.k, b.k) && near(a.intercept, b.intercept) && std::ranges::equal(a.coef, b.coef, near);
}

// Sorted nanoseconds per fitter. They take turns, so that a noisy spell falls on all alike.
std::vector<std::vector<double>> measure(const std::vector<Fitter>& fitters,
                                         const std::vector<Sample>& samples) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::vector<double>> times(fitters.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t f = 0; f < fitters.size(); ++f) {
      for (const Sample& sample : samples) {
        const auto start = Clock::now();
        fitters[f](sample);
        times[f].push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
      }
    }
  }
  for (std::vector<double>& series : times) std::ranges::sort(series);
  return times;
}

bool race(const Task& task, const std::vector<Sample>& samples) {
  ridgekit::Workspace workspace;
  const auto ours = [&](const Sample& sample) {
    const ridgekit::Fit& fit = workspace.fit({ridgekit::Table::row_major(sample.x.data(), kRows, kColumns),
                                              ridgekit::Table::vector(sample.y.data(), kRows)},
                                             task.choice);
    Estimate estimate{fit.k[0], fit.intercept[0], {}};
    std::copy_n(fit.coef[0], kColumns, estimate.coef.begin());
    return estimate;
  };
  const char* const names[] = {"ridgekit", "Eigen, run-time size", "Eigen, fixed size"};
  const std::vector<Fitter> fitters = {
      ours, [&](const Sample& sample) { return task.by_hand(kSizedAtRunTime, sample); },
      [&](const Sample& sample) { return task.by_hand(kSizedAtCompileTime, sample); }};

  for (const Sample& sample : samples) {
    for (std::size_t f = 1; f < fitters.size(); ++f) {
      const Estimate expected = fitters[f](sample), seen = ours(sample);
      if (agree(seen, expected, task.tolerance)) continue;
      std::printf("%s: %s disagrees (its k is %.12g, ours %.12g)\n", task.name, names[f], expected.k, seen.k);
      return false;
    }
  }
  const auto times = measure(fitters, samples);
  const std::size_t median = times[0].size() / 2, tail = times[0].size() * 99 / 100;
  for (std::size_t f = 0; f < fitters.size(); ++f) {
    std::printf("%-10s %-21s %9.0f %9.0f %10.2f\n", task.name, names[f], times[f][median], times[f][tail],
                times[f][median] / times[0][median]);
  }
  return true;
}

}  // namespace

int main() {
  using ridgekit::Choice;
  const Task tasks[] = {
      {"given k", Choice(kGiven), 1e-9, [](auto& code, auto& sample) { return code.given(sample, kGiven); }},
      {"hkb", Choice("p * s2 / sum(alpha**2)"), 1e-9,
       [](auto& code, auto& sample) { return code.hkb(sample); }},
      {"kibria_gm", Choice("gmean(s2 / alpha**2)"), 1e-9,
       [](auto& code, auto& sample) { return code.kibria_gm(sample); }},
      {"auto", Choice(), 1e-4, [](auto& code, auto& sample) { return code.automatic(sample); }},
  };
  const std::vector<Sample> samples = draw_samples();
  std::printf("%d x %d, SIMD level %s\n", kRows, kColumns, ridgekit::simd_level());
  std::printf("%-10s %-21s %9s %9s %10s\n", "k", "code", "median ns", "p99 ns", "x ridgekit");
  bool agreed = true;
  for (const Task& task : tasks) agreed &= race(task, samples);
  return agreed ? 0 : 1;
}
