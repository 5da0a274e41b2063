#include "simulation/wishart.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/threads.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit {
namespace {

// Past this a vector of matrices has outgrown the cache, and LAPACK on one at a time is as fast.
constexpr Index kMostLanePredictors = 128;

bool is_eigenvector(Direction direction) {
  return direction == Direction::top || direction == Direction::bottom;
}

}  // namespace

bool WishartDesigns::serves(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors) {
  return experiment.redraw && errors.spherical_normal() && !experiment.family &&
         experiment.leverage.share == 0 && has_ols(scenario) && scenario.p <= kMostLanePredictors;
}

WishartDesigns::WishartDesigns(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors,
                               const Matrix& factor, Index width, bool with_loadings)
    : lam(scenario.p * width),
      truth(lam.size(), 0.0),
      scenario_(scenario),
      experiment_(experiment),
      errors_(errors),
      factor_(factor),
      p_(scenario.p),
      width_(width),
      key_(design_key(scenario, experiment)),
      squares_(lam.size()),
      normals_(p_ * (p_ - 1) / 2 * width),
      work_((2 * p_ + 3) * p_ * kPadding) {
  const Measures& measures = experiment.measures;
  if (with_loadings || !is_eigenvector(experiment.direction) || !experiment.competitors.empty() ||
      measures.bias || measures.mae || measures.tests || measures.coverage) {
    vectors_.resize(p_ * p_ * width), beta_.resize(p_ * width);
  }
  if (with_loadings) loadings.resize(vectors_.size());
}

Axes WishartDesigns::axes() const {
  return {{vectors_.data(), p_ * width_, width_}, {beta_.data(), width_}, true};
}

void WishartDesigns::draw_triangles() {
  const SimulationKernels& kernel = simulation_kernels();
  kernel.draw(Law::normal, errors_.parameters, {key_, kBartlettStream, first_, width_}, p_ * (p_ - 1) / 2,
              normals_.data());
  for (Index i = 0; i < p_; ++i) {
    kernel.draw_chi_square(static_cast<double>(scenario_.n - 1 - i),
                           {mix_key(key_, static_cast<std::uint64_t>(i)), kBartlettStream, first_, width_},
                           &squares_[i * width_]);
  }
}

void WishartDesigns::draw(Index first_replication) {
  first_ = static_cast<std::uint64_t>(first_replication);
  draw_triangles();
  const Bartlett triangles{p_,
                           squares_.data(),
                           normals_.data(),
                           rows_of(factor_),
                           experiment_.scale,
                           static_cast<double>(scenario_.n - 1)};
  const bool converged = simulation_kernels().decompose_wishart(
      triangles, width_, lam.data(), vectors_.empty() ? nullptr : vectors_.data(), work_.data());
  for (Index lane = 0; lane < width_; ++lane) {
    const double most = lam[lane], least = lam[(p_ - 1) * width_ + lane];
    if (!(converged && least >= kLeastEigenvalueShare * most && least > kSmallestSum && most < kLargestSum))
      replace(lane);
  }
  set_truth();
  if (!loadings.empty()) set_lane_loadings(p_, width_, lam.data(), vectors_.data(), loadings.data());
}

// By the ladder, which does not square the condition number.
void WishartDesigns::replace(Index lane) {
  checkpoint();
  const Spectrum spectrum = setting(lane).spectrum;
  for (Index c = 0; c < p_; ++c) {
    lam[c * width_ + lane] = spectrum.lam[c];
    for (Index j = 0; j < p_ && !vectors_.empty(); ++j)
      vectors_[(j * p_ + c) * width_ + lane] = spectrum.vectors[j][c];
  }
}

void WishartDesigns::set_truth() {
  if (is_eigenvector(experiment_.direction)) {
    const Index c = experiment_.direction == Direction::top ? 0 : p_ - 1;
    std::fill_n(&truth[c * width_], width_, 1.0);
    for (Index j = 0; j < p_ && !vectors_.empty(); ++j)
      std::copy_n(&vectors_[(j * p_ + c) * width_], width_, &beta_[j * width_]);
    return;
  }
  beta_ = draw_betas(experiment_, p_, {key_, kBetaStream, first_, width_});
  const Axes each = axes();
  each.multiply({p_, width_, p_, each.transposed(), {beta_.data(), width_}, {truth.data(), width_}});
}

// X = QBU, where Q has orthonormal columns, is orthogonal to the intercept, and is otherwise uniform (Haar).
// So are the left singular vectors of any other draw of X.
Setting WishartDesigns::setting(Index lane) const {
  const std::uint64_t replication = first_ + static_cast<std::uint64_t>(lane);
  const Matrix q =
      draw_setting(scenario_, experiment_, errors_, factor_, mix_key(key_, replication), true).rows;
  Matrix triangle(p_, p_), x(scenario_.n, p_);
  for (Index i = 0, next = 0; i < p_; ++i) {
    triangle[i][i] = std::sqrt(squares_[i * width_ + lane]);
    for (Index j = i + 1; j < p_; ++j) triangle[i][j] = normals_[next++ * width_ + lane];
  }
  multiply({scenario_.n, p_, p_, rows_of(q), rows_of(product(triangle, factor_)), into(x)});
  return setting_of(view(x), scenario_, experiment_, errors_, {key_, kBetaStream, replication, kPadding},
                    true);
}

}  // namespace ridgekit
