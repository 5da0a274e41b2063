// A tour of the C++ API on made-up collinear data.
#include <cstdio>
#include <random>
#include <ridgekit/ridgekit.hpp>
#include <vector>

namespace rk = ridgekit;

int main() try {
  constexpr rk::Index n = 200, p = 3;
  std::vector<double> x(n * p), y(n);
  std::mt19937 generator(1);
  std::normal_distribution<double> normal;
  for (rk::Index i = 0; i < n; ++i) {
    const double common = normal(generator);
    for (rk::Index j = 0; j < p; ++j) y[i] += x[i * p + j] = common + 0.1 * normal(generator);
    y[i] += normal(generator);
  }
  // Views: nothing is copied.
  const rk::Data data{rk::Table::row_major(x.data(), n, p), rk::Table::vector(y.data(), n)};
  std::printf("condition number %.1f\n", rk::diagnose(data).condition_number);

  // One fit with the default k, and its statistics.
  const rk::Fit fit = rk::fit(data);
  std::printf("auto: k = %.2f, slopes %.2f %.2f %.2f, edf %.2f\n", fit.k[0], fit.coef[0][0], fit.coef[0][1],
              fit.coef[0][2], rk::statistics(rk::model_of(fit)).edf[0]);

  const double ks[] = {0, 1, 10, 100};
  const rk::Path path = rk::path(data, ks);
  for (int i = 0; i < 4; ++i) std::printf("k = %3.0f: leave-one-out error %.3f\n", ks[i], path.loo[i]);

  // A latency-sensitive loop: compile the rule once, and keep one Workspace.
  const rk::Choice hkb("p * s2 / sum(alpha**2)");
  rk::Workspace workspace;
  for (rk::Index first = 0; first < n; first += 50) {
    std::printf("rows from %3td: k = %.2f\n", first, workspace.fit(data.slice(first, 50), hkb).k[0]);
  }

  // Many fits at once, and rows that come in chunks.
  std::printf("last window: k = %.2f\n", rk::fit_rolling(data, {.length = 50}, hkb).k.back());
  rk::Moments moments;
  for (rk::Index first = 0; first < n; first += 50) moments.update(data.slice(first, 50));
  std::printf("from chunks: k = %.2f\n", rk::fit(moments).k[0]);

  const rk::Scenario scenarios[] = {{.n = 30, .p = 4, .rho = 0.95}};
  const rk::Choice rules[] = {0.0, hkb};
  const auto outcomes = rk::simulate(scenarios, rules, {.replications = 2000});
  std::printf("simulated EMSE: least squares %.2f, ridge %.2f\n", outcomes[0].emse, outcomes[1].emse);
  return outcomes[1].emse < outcomes[0].emse ? 0 : 1;
} catch (const rk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
