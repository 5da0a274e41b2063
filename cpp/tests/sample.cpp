#include "sample.hpp"

#include <cmath>
#include <random>

namespace ridgekit::testing {

Data Sample::data() const {
  return {Table::row_major(x.data(), n, p), Table::row_major(y.data(), n, targets),
          weights.empty() ? Table{} : Table::vector(weights.data(), n)};
}

Sample Sample::where(const std::function<bool(Index)>& keep) const {
  Sample part{0, p, targets, {}, {}};
  for (Index i = 0; i < n; ++i) {
    if (!keep(i)) continue;
    ++part.n;
    for (Index j = 0; j < p; ++j) part.x.push_back(at(i, j));
    for (Index t = 0; t < targets; ++t) part.y.push_back(y[i * targets + t]);
    if (!weights.empty()) part.weights.push_back(weights[i]);
  }
  return part;
}

Sample Sample::rows(Index first, Index last) const {
  return where([=](Index i) { return first <= i && i < last; });
}

Sample draw(Index n, Index p, const Recipe& recipe) {
  std::mt19937_64 generator(1000 * n + p);
  const auto uniform = [&] { return static_cast<double>(generator() >> 11) * 0x1p-52 - 1; };
  Sample sample{n,
                p,
                recipe.targets,
                std::vector<double>(n * p),
                std::vector<double>(n * recipe.targets),
                std::vector<double>(recipe.weighted ? n : 0)};
  std::vector<double> slopes(p);
  for (double& slope : slopes) slope = uniform() / std::sqrt(p);
  const double shared = std::sqrt(recipe.rho), own = std::sqrt(1 - recipe.rho);
  for (Index i = 0; i < n; ++i) {
    const double common = shared * uniform();
    double signal = 0;
    for (Index j = 0; j < p; ++j) {
      sample.at(i, j) = (1 + j % 3) * (common + own * uniform()) + j % 2;
      signal += slopes[j] * sample.at(i, j);
    }
    for (Index t = 0; t < recipe.targets; ++t) {
      sample.y[i * recipe.targets + t] = 3 + (2 + t % 4) * signal + recipe.noise * uniform();
    }
  }
  for (double& weight : sample.weights) weight = 1.5 + uniform();
  return sample;
}

Sample hald() {
  return {
      13,
      4,
      1,
      {7,  26, 6, 60, 1,  29, 15, 52, 11, 56, 8,  20, 11, 31, 8, 47, 7,  52, 6,  33, 11, 55, 9,  22, 3, 71,
       17, 6,  1, 31, 22, 44, 2,  54, 18, 22, 21, 47, 4,  26, 1, 40, 23, 34, 11, 66, 9,  12, 10, 68, 8, 12},
      {78.5, 74.3, 104.3, 87.6, 95.9, 109.2, 102.7, 72.5, 93.1, 115.9, 83.8, 113.3, 109.4}};
}

doctest::Approx near(long double expected, double tolerance) {
  return doctest::Approx(static_cast<double>(expected)).epsilon(tolerance);
}

Status status_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.status();
  }
  return Status::ok;
}

}  // namespace ridgekit::testing
