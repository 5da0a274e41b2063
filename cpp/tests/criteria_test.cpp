#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace ridgekit::testing {
namespace {

// No k on a wide grid, or close by, may do better than `k`.
void check_least(double k, const std::function<Real(double)>& criterion) {
  k = std::clamp(k, 1e-6, 1e12);
  const Real found = criterion(k), slack = 1e-6 * std::abs(found);
  for (double other = 1e-3; other < 1e6; other *= 4) CHECK(found <= criterion(other) + slack);
  for (const double factor : {0.9, 1.1}) CHECK(found <= criterion(k * factor) + slack);
}

std::vector<Sample> samples() {
  return {hald(), draw(12, 1), draw(41, 9, {.weighted = true, .rho = 0.95}), draw(11, 17),
          draw(19, 5, {.targets = 9, .noise = 5})};
}

TEST_CASE("each criterion is at its global minimum") {
  for (const Sample& sample : samples()) {
    for (const std::string name : {"aicc", "gcv", "reml", "loo"}) {
      INFO(name, ", p ", sample.p);
      const Choice choice(name);
      const Index last = sample.targets - 1;
      check_least(fit(sample.data(), choice).k[last],
                  [&](double k) { return Reference(sample, k, {}, last).criterion(choice.method()); });
    }
  }
}

TEST_CASE("auto is AICc's k, unless REML has risen by more than 1 on the way there") {
  for (const Sample& sample : samples()) {
    const auto k_of = [&](const Choice& choice) { return fit(sample.data(), choice).k[0]; };
    const auto reml = [&](double k) {
      return Reference(sample, std::clamp(k, 1e-8, 1e12)).criterion(Method::reml);
    };
    const double seen = k_of(Choice()), aicc = k_of(Choice("aicc")), best = k_of(Choice("reml"));
    if (aicc <= best || reml(aicc) <= reml(best) + 1) {
      CHECK((seen == aicc || seen == near(aicc, 1e-6)));
    } else {
      CHECK(seen > best);
      CHECK(near(reml(seen) - reml(best), 1e-5) == 1);
    }
  }
}

TEST_CASE("cv minimises the error of explicit refits") {
  const Sample sample = draw(35, 6, {.weighted = true, .rho = 0.9});
  const auto error = [&](double k, const std::function<Index(Index)>& fold_of) {
    Real sum = 0;
    for (Index fold = 0; fold < 5; ++fold) {
      const Reference trained(sample.where([&](Index i) { return fold_of(i) != fold; }),
                              penalties(sample, k));
      for (Index i = 0; i < sample.n; ++i) {
        if (fold_of(i) != fold) continue;
        sum += sample.weight(i) * std::pow(sample.y[i] - trained.predict(&sample.x[i * 6]), 2);
      }
    }
    return sum;
  };
  check_least(fit(sample.data(), Choice("cv")).k[0],
              [&](double k) { return error(k, [](Index i) { return i / 7; }); });

  std::vector<Index> train[5];
  std::vector<Fold> folds;
  for (Index fold = 0; fold < 5; ++fold) {
    for (Index i = 0; i < sample.n; ++i) {
      if (i % 5 != fold) train[fold].push_back(i);
    }
    folds.push_back({Selection::of(train[fold]), {.first = fold, .count = 7, .step = 5}});
  }
  check_least(fit(sample.data(), Choice("cv"), {.folds = {folds}}).k[0],
              [&](double k) { return error(k, [](Index i) { return i % 5; }); });
  folds[2].test.count = 8;
  CHECK(status_of([&] { fit(sample.data(), Choice("cv"), {.folds = {folds}}); }) == Status::invalid_argument);
}

TEST_CASE("rules that solve for k meet their conditions") {
  const Sample sample = draw(30, 7, {.rho = 0.95});
  const FitOptions options{.scale = Scale::correlation};
  const auto k_of = [&](const char* text) { return fit(sample.data(), Choice(text), options).k[0]; };
  const auto at = [&](double k) { return Reference(sample, k, options); };
  // Σ term(j) over the coefficients of the unit-length columns.
  const Reference ols = at(0);
  const auto scaled_sum = [&](const std::function<Real(Index)>& term) {
    Real sum = 0;
    for (Index j = 0; j < 7; ++j) sum += ols.gram[j][j] * term(j);
    return sum;
  };
  const auto length = [&](const Reference& r) {
    return scaled_sum([&](Index j) { return r.coef[j] * r.coef[j]; });
  };
  const Real s2 = ols.rss / (30 - 1 - 7);

  CHECK(near(at(k_of("edf(2.5)")).edf, 1e-7) == 2.5);
  CHECK(status_of([&] { k_of("edf(8)"); }) == Status::undefined_k);

  const Reference bounded = at(k_of("vif(2)"));
  Real largest = 0;
  for (Index j = 0; j < 7; ++j) largest = std::max(largest, bounded.sandwich(j) * ols.gram[j][j]);
  CHECK(near(largest, 1e-7) == 2);

  const Real unbiased = length(ols) - s2 * scaled_sum([&](Index j) { return ols.inverse[j][j]; });
  REQUIRE(unbiased > 0);
  CHECK(near(length(at(k_of("mcdonald_galarneau"))) / unbiased, 1e-7) == 1);

  Real k = 7 * s2 / length(ols);
  const Real enough = 20 * std::pow(scaled_sum([&](Index j) { return ols.inverse[j][j]; }) / 7, -1.3L);
  for (Real previous = 0; previous == 0 || (k - previous) / previous >= enough;) {
    previous = std::exchange(k, 7 * s2 / length(at(k)));
  }
  CHECK(k_of("hk_iterated") == near(k));

  check_least(k_of("min_mse"), [&](double other) {
    const Reference r = at(other);
    return scaled_sum([&](Index j) { return s2 * r.sandwich(j) + std::pow(r.coef[j] - ols.coef[j], 2); });
  });
}

TEST_CASE("with one predictor, cule is RSS / (n - 1) over the squared slope") {
  const Sample sample = draw(15, 1);
  const Reference ols(sample, 0.0);
  CHECK(fit(sample.data(), Choice("cule"), {.scale = Scale::none}).k[0] ==
        near(ols.rss / (15 - 1) / (ols.coef[0] * ols.coef[0])));
  const Sample wide = draw(11, 17);
  check_solution(wide, fit(wide.data(), Choice("cule")));
}

}  // namespace
}  // namespace ridgekit::testing
