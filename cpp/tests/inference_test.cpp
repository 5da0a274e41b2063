// What follows from a fit: statistics, paths, comparisons and diagnostics.
#include <cmath>

#include "reference.hpp"

namespace ridgekit::testing {
namespace {

TEST_CASE("statistics, variances, leverages and PRESS match their definitions") {
  for (const Sample& sample : {draw(27, 9, {.targets = 2, .weighted = true}), draw(9, 1), draw(10, 17)}) {
    INFO("p ", sample.p);
    const Index m = sample.targets, t = m - 1;
    const Reference expected(sample, 1.5, {}, t);
    const Model model = model_of(fit(sample.data(), 1.5));
    const Statistics figures = statistics(model);
    CHECK(figures.edf[t] == near(expected.edf));
    CHECK(figures.rss[t] == near(expected.rss));
    CHECK(press(model, sample.data())[t] == near(expected.press));
    const Matrix coef = coefficients(model).coef;
    const Matrix sandwich = unit_variances(model, Covariance::sandwich);
    const Matrix posterior = unit_variances(model, Covariance::posterior);
    for (Index j = 0; j < sample.p; ++j) {
      CHECK(coef[t][j] == near(expected.coef[j]));
      CHECK(sandwich[t][j] == near(expected.sandwich(j)));
      CHECK(posterior[t][j] == near(expected.inverse[j][j]));
    }
    std::vector<double> leverages(sample.n * m);
    row_variances(model, Covariance::posterior, sample.data().x, leverages.data());
    for (Index i = 0; i < sample.n; ++i) {
      CHECK(leverages[i * m + t] == near(expected.leverage(&sample.x[i * sample.p])));
    }
    CHECK(model.has_ols() == (sample.n > sample.p));
    if (!model.has_ols()) continue;
    CHECK(statistics(least_squares(model)).rss[t] == near(Reference(sample, 0.0, {}, t).rss));
  }
}

TEST_CASE("Hald's ridge VIFs are those that Imdad Ullah, Aslam and Altaf (2018) print") {
  const double ks[] = {0, 0.012, 0.2};
  const double published[][4] = {{38.49621, 254.42317, 46.86839, 282.51286},
                                 {2.92917, 4.31848, 2.85177, 4.44723},
                                 {0.78682, 0.3453, 0.75196, 0.28085}};
  const Sample sample = hald();
  const Matrix seen = variance_inflation(path(sample.data(), ks, {.scale = Scale::correlation}).model);
  const Diagnosis diagnosis = diagnose(sample.data());
  for (Index j = 0; j < 4; ++j) {
    for (Index e = 0; e < 3; ++e) CHECK(std::abs(seen[e][j] - published[e][j]) <= 5e-6);
    CHECK(std::abs(diagnosis.vif[j] - published[0][j]) <= 5e-6);
  }
}

TEST_CASE("a path holds each criterion at each k") {
  const Sample sample = draw(23, 5, {.weighted = true});
  const Path seen = path(sample.data());
  REQUIRE(seen.model.estimates() == 101);
  for (Index e = 1; e < 101; e += 11) {
    const Reference expected(sample, seen.model.k[e]);
    CHECK(seen.aicc[e] == near(expected.criterion(Method::aicc)));
    CHECK(seen.gcv[e] == near(expected.criterion(Method::gcv)));
    CHECK(seen.reml[e] == near(expected.criterion(Method::reml)));
    CHECK(seen.loo[e] == near(expected.criterion(Method::loo)));
  }
}

TEST_CASE("a comparison goes on past an undefined rule") {
  const Sample sample = draw(33, 6);
  const Choice rules[] = {2.0, Choice("-1"), Choice(kHkb)};
  // Intervals of no width cover nothing, and wide ones everything.
  for (const double quantile : {0.0, 50.0}) {
    const Comparison seen = compare(sample.data(), rules, {}, [=](double) { return quantile; });
    CHECK(seen.undefined[0].empty());
    CHECK(!seen.undefined[1].empty());
    CHECK(std::isnan(seen.loo_mse[1]));
    CHECK(seen.loo_mse[2] == near(Reference(sample, seen.model.k[2]).criterion(Method::loo)));
    CHECK(seen.coverage[0] == near(2 * quantile));
  }
  Moments moments;
  moments.update(sample.data());
  const Reference ols(sample, 0.0), ridge(sample, 2.0);
  Real shrinkage = 0;
  for (Index j = 0; j < 6; ++j) {
    shrinkage += (std::abs(ols.coef[j]) - std::abs(ridge.coef[j])) * std::sqrt(ols.gram[j][j] / 32);
  }
  CHECK(compare(moments, rules).abs_shrinkage[0] == near(shrinkage));
}

TEST_CASE("diagnostics of two columns follow from their correlation") {
  const Sample sample = draw(40, 2, {.rho = 0.9});
  const Reference ols(sample, 0.0);
  const Real r = ols.gram[0][1] / std::sqrt(ols.gram[0][0] * ols.gram[1][1]);
  Moments moments;
  moments.update(sample.data());
  for (const Diagnosis& seen : {diagnose(sample.data()), diagnose(moments)}) {
    CHECK(seen.correlation[1][0] == near(r));
    CHECK(seen.vif[0] == near(1 / (1 - r * r)));
    CHECK(seen.condition_number == near(std::sqrt((1 + r) / (1 - r))));
    CHECK(seen.farrar_glauber == near(-(39 - 1.5) * std::log(1 - r * r)));
    CHECK(seen.red == near(r));
    const Belsley analysis = belsley(seen);
    CHECK(analysis.condition_indices[0] == near(1));
    const Matrix& shares = analysis.variance_proportions;
    for (Index term = 0; term < 3; ++term) {
      CHECK(shares[0][term] + shares[1][term] + shares[2][term] == near(1));
    }
  }
}

TEST_CASE("diagnostics name the columns of an exact dependence") {
  Sample sample = draw(40, 11);
  for (Index i = 0; i < sample.n; ++i) sample.at(i, 9) = sample.at(i, 2) - sample.at(i, 4);
  const Diagnosis seen = diagnose(sample.data());
  CHECK(seen.dependencies == std::vector<std::vector<Index>>{{2, 4, 9}});
  CHECK(seen.vif[4] == kInf);
  CHECK(seen.vif[3] < 10);
}

TEST_CASE("passes over many rows on three threads" * doctest::test_suite("large")) {
  const Sample sample = draw(40'009, 11);
  const Reference expected(sample, 3.0);
  const FitOptions options{.execution = kThreeThreads};
  const Fit fitted = fit(sample.data(), 3.0, options);
  std::vector<double> predictions(sample.n), leverages(sample.n);
  predict(fitted, sample.data().x, predictions.data(), kThreeThreads);
  row_variances(model_of(fitted), Covariance::posterior, sample.data().x, leverages.data(), kThreeThreads);
  for (Index i = sample.n - 1; i >= 0; i -= 97) {
    CHECK(predictions[i] == near(expected.predict(&sample.x[i * 11])));
    CHECK(leverages[i] == near(expected.leverage(&sample.x[i * 11]), 1e-13));
  }
  const Choice rules[] = {3.0};
  const Comparison seen = compare(sample.data(), rules, options, [](double) { return 50.0; });
  CHECK(seen.loo_mse[0] == near(expected.criterion(Method::loo)));
  CHECK(seen.coverage[0] == 100);
  Moments moments;
  moments.update(sample.data(), kThreeThreads);
  check_solution(sample, fit(moments, 3.0));
}

}  // namespace
}  // namespace ridgekit::testing
