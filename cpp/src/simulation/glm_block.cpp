#include "simulation/glm_block.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace ridgekit {
namespace {

// False if this replication's data defeat the work.
bool attempt(auto work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    const Status status = error.status();
    if (status == Status::interrupted || status == Status::invalid_argument || status == Status::too_large)
      throw;
    return false;
  }
}

}  // namespace

GlmBlock::GlmBlock(const Scenario& scenario, Family family, Index width)
    : spectra(scenario.p, scenario.p, width, 1),
      scenario_(scenario),
      glm_{family},
      alone_(width),
      states_(width) {
  const Index p = scenario.p;
  std::fill(spectra.lam(), spectra.rows(), 1.0);
  std::fill_n(spectra.rows(), width, static_cast<double>(scenario.n));
  if (has_ols(scenario)) vectors.assign(p * p * width, 1.0);
  if (!has_lanes(scenario)) return;
  design_.emplace(scenario.n, p);
  work_.resize((2 * p + 3) * p * lanes_);
}

void GlmBlock::set(const Matrix& z, const Vector& beta) {
  z_ = &z;
  if (design_) design_->set(z);
  if (glm_.family == Family::huber) return;
  truth_ = beta;
  truth_.push_back(scenario_.intercept);
}

Data GlmBlock::data_of(Index lane) const { return {view(*z_), Table::vector((*y_)[lane], scenario_.n)}; }

void GlmBlock::start(const Matrix& y) {
  y_ = &y;
  const Index used = spectra.view.used = y.rows();
  newtons_.clear();
  std::ranges::fill(alone_, nullptr);
  std::ranges::fill(states_, State::left_out);
  for (Index first = 0; first < used && design_; first += lanes_)
    start_lanes(first, std::min(lanes_, used - first));
  for (Index lane = 0; lane < used && !design_; ++lane) start_alone(lane);
}

void GlmBlock::start_lanes(Index first, Index count) {
  const Index p = scenario_.p, width = spectra.view.width;
  GlmResponses responses = design_->blank_responses(glm_.family);
  PerLane<> ks = in_every_lane(kNaN), found = {};
  for (Index lane = 0; lane < count; ++lane) {
    if (attempt([&] { responses.read(lane, data_of(first + lane), {}); })) ks[lane] = 0;
  }
  responses.prepare();
  Newton& newton = newtons_.emplace_back(*design_, std::move(responses), truth_);
  newton.converge(ks);
  for (Index lane = 0; lane < count; ++lane) found[lane] = ks[lane] == 0 && newton.status[lane] == Status::ok;

  const bool huber = glm_.family == Family::huber;
  const Vector point = newton.coefficients();
  const Matrix unweighted = huber ? newton.gaussian_hessian() : Matrix();
  const LaneMaxima maxima{p, (huber ? unweighted : newton.hessian())[0], point.data(), found.data()};
  double* const lam = spectra.lam() + first;
  const bool decomposed = simulation_kernels().decompose_maxima(maxima, width, lam, spectra.alpha() + first,
                                                                &vectors[first], work_.data());
  const auto dof = static_cast<double>(scenario_.n - 1 - p);
  for (Index lane = 0; lane < count; ++lane) {
    if (found[lane] > 0 && decomposed && lam[(p - 1) * width + lane] >= kLeastEigenvalueShare * lam[lane]) {
      states_[first + lane] = State::in_lane;
      spectra.rss()[first + lane] = dof * (huber ? huber_variance(newton.responses, lane, dof) : 1);
    } else if (ks[lane] == 0 && newton.status[lane] != Status::separated) {
      start_alone(first + lane);
    }
  }
}

void GlmBlock::start_alone(Index lane) {
  const Index p = scenario_.p, width = spectra.view.width;
  for (Index c = 0; c < p; ++c) spectra.lam()[c * width + lane] = 1;
  if (!attempt([&] { alone_[lane] = std::make_unique<GlmEstimator>(data_of(lane), glm_, options_); })) return;
  if (!has_ols(scenario_)) {
    states_[lane] = State::without_maximum;
    return;
  }
  const Spectrum* spectrum = nullptr;
  if (!attempt([&] { spectrum = &alone_[lane]->linearized().spectrum; }) || spectrum->rank() < p) return;
  states_[lane] = State::alone;
  spectra.rss()[lane] = spectrum->rss[0];
  for (Index c = 0; c < p; ++c) {
    spectra.lam()[c * width + lane] = spectrum->lam[c];
    spectra.alpha()[c * width + lane] = spectrum->alpha[c][0];
    for (Index j = 0; j < p; ++j) vectors[(j * p + c) * width + lane] = spectrum->vectors[j][c];
  }
}

GlmFit GlmBlock::fit_alone(Index lane, const Choice& choice) {
  GlmFit fit;
  fit.k = kNaN, fit.linear.coef.assign(scenario_.p, kNaN);
  attempt([&] {
    if (!alone_[lane]) alone_[lane] = std::make_unique<GlmEstimator>(data_of(lane), glm_, options_);
    alone_[lane]->newton().restart();
    fit = alone_[lane]->coefficients(choice);
  });
  return fit;
}

// auto leaves a row's copies out together, which lanes do not.
bool GlmBlock::has_copies(Index lane) const {
  return scenario_.n <= kCountedRowsPerColumn * scenario_.p && !count_distinct_rows(data_of(lane), 1).empty();
}

void GlmBlock::tune(const Choice& criterion, double* ks) {
  const Method method = criterion.method();
  std::fill_n(ks, spectra.view.width, kNaN);
  for (Index first = 0; Newton& newton : newtons_) {
    PerLane<bool> wanted = {};
    for (Index lane = 0; lane < lanes_; ++lane)
      wanted[lane] = states_[first + lane] == State::in_lane &&
                     !(method == Method::automatic && has_copies(first + lane));
    newton.restart();
    std::copy_n(ridgekit::tune(newton, method, wanted).k.begin(), lanes_, ks + first);
    first += lanes_;
  }
  for (Index lane = 0; lane < spectra.view.used; ++lane) {
    if (counts(lane) && std::isnan(ks[lane])) ks[lane] = fit_alone(lane, criterion).k;
  }
}

void GlmBlock::minimize(const double* ks, Matrix& coef) {
  const Index p = scenario_.p;
  std::vector<bool> done(spectra.view.width);
  for (Index first = 0; Newton& newton : newtons_) {
    PerLane<> wanted = in_every_lane(kNaN);
    for (Index lane = 0; lane < lanes_; ++lane) {
      if (states_[first + lane] == State::in_lane && ks[first + lane] > 0) wanted[lane] = ks[first + lane];
    }
    if (std::ranges::any_of(wanted, [](double k) { return k > 0; })) {
      newton.restart();
      newton.converge(wanted);
    }
    const Vector point = newton.coefficients();
    for (Index lane = 0; lane < lanes_; ++lane) {
      if (!(wanted[lane] > 0) || newton.status[lane] != Status::ok) continue;
      done[first + lane] = true;
      for (Index j = 0; j < p; ++j) coef[j][first + lane] = point[j * lanes_ + lane];
    }
    first += lanes_;
  }
  for (Index lane = 0; lane < spectra.view.used; ++lane) {
    if (done[lane] || !counts(lane) || !(ks[lane] > 0)) continue;
    const Vector slopes = fit_alone(lane, ks[lane]).linear.coef;
    for (Index j = 0; j < p; ++j) coef[j][lane] = slopes[j];
  }
}

}  // namespace ridgekit
