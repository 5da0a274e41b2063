#include "simulation/sampler.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "runtime/numbers.hpp"
#include "select/holdout.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit {

Sampler::Sampler(const Scenario& scenario, const ErrorLaw& errors, std::uint64_t key, bool keeps_rows,
                 SpectraBlock& block)
    : scenario_(scenario), law_(errors), key_(key), block_(block) {
  const Index width = block.view.width, size = block.view.rank * width;
  truth_.resize(size);
  noise_.resize(size);
  moments_.resize(size);
  projections_.resize(size + width);
  if (keeps_rows || !errors.spherical_normal()) errors_.resize(scenario.n * width);
  block.view.truth = truth_.data();
  block.view.noise = noise_.data();
  block.view.moments = moments_.data();
}

void Sampler::set(const Setting& setting, bool loadings) {
  setting_ = &setting;
  block_.set_design(setting.basis, setting.spectrum, row_count(), loadings);
  const Index width = block_.view.width;
  sd_.resize(block_.view.rank);
  for (Index c = 0; c < block_.view.rank; ++c) {
    std::fill_n(&truth_[c * width], width, setting.truth[c]);
    std::fill_n(&noise_[c * width], width, scenario_.sigma2 * setting.noise[c]);
    sd_[c] = std::sqrt(scenario_.sigma2 / setting.spectrum.lam[c]);
  }
}

void Sampler::set(const WishartDesigns& designs) {
  Spectra& spectra = block_.view;
  spectra.lam = designs.lam.data(), spectra.truth = designs.truth.data();
  spectra.loadings = designs.loadings.data(), spectra.shared_loadings = false;
  spectra.predictor_step = scenario_.p, spectra.component_step = 1;
  std::fill_n(block_.rows(), spectra.width, static_cast<double>(scenario_.n));
  std::ranges::transform(designs.lam, noise_.begin(),
                         [sigma2 = scenario_.sigma2](double lam) { return sigma2 / lam; });
}

void Sampler::draw_all_errors(const Draws& draws) {
  const Index n = scenario_.n, width = draws.width;
  simulation_kernels().draw(law_.law, law_.parameters, draws, n, errors_.data());
  if (const double phi = law_.autocorrelation; phi != 0) {
    const double fresh = std::sqrt(1 - phi * phi);
    for (Index i = width; i < n * width; ++i) errors_[i] = phi * errors_[i - width] + fresh * errors_[i];
  }
  if (const auto [share, factor, shift] = law_.outliers; share > 0) {
    simulation_kernels().plant_outliers({key_, kOutlierStream, draws.first, width}, n,
                                        rows_in_share(share, n, "outliers"), factor, shift, errors_.data());
  }
  if (!setting_->row_sd.empty())
    linalg_kernels().scale_rows({errors_.data(), width}, n, width, setting_->row_sd.data(), 1,
                                {errors_.data(), width});
  const Matrix& rows = setting_->rows;
  linalg_kernels().multiply(
      {rows.columns(), width, n, columns_of(rows), {errors_.data(), width}, {projections_.data(), width}},
      nullptr);
}

void Sampler::draw(Index first_replication, Index count) {
  const Index n = scenario_.n, rank = block_.view.rank, width = block_.view.width, dof = n - 1 - rank;
  const double sigma2 = scenario_.sigma2;
  double* const rss = block_.rss();
  block_.view.used = count;
  draws_ = {key_, kErrorStream, static_cast<std::uint64_t>(first_replication), width};
  if (law_.spherical_normal()) {
    simulation_kernels().draw(Law::normal, law_.parameters, draws_, rank, projections_.data());
  } else {
    draw_all_errors(draws_);
  }
  if (dof == 0) {
    std::fill_n(rss, width, 0.0);
  } else if (law_.spherical_normal()) {
    simulation_kernels().draw_chi_square(static_cast<double>(dof),
                                         {key_, kChiSquareStream, draws_.first, width}, rss);
  } else {
    std::fill_n(rss, width, 0.0);
    linalg_kernels().add_squares(projections_.data(), rank + 1, 0, width, width, rss);
    for (double& value : std::span(rss, width)) value = -value;
    linalg_kernels().add_squares(errors_.data(), n, 0, width, width, rss);
    for (double& value : std::span(rss, width)) value = std::max(value, 0.0);
  }
  linalg_kernels().scale_rows({rss, width}, 1, width, &sigma2, 0, {rss, width});
  simulation_kernels().estimate(block_.view, sd_.empty() ? nullptr : sd_.data(), projections_.data(),
                                block_.alpha(), moments_.data());
}

// y = u Λ^½ α̂ + the residual. A normal residual's direction is independent of α̂ and RSS, so it is drawn only
// now, and the other rules see the same draws with or without it.
Responses Sampler::responses() {
  const Index n = scenario_.n, rank = block_.view.rank, width = block_.view.width, count = block_.view.used;
  if (law_.spherical_normal()) draw_all_errors({key_, kResidualStream, draws_.first, width});
  const Matrix& rows = setting_->rows;
  multiply({n,
            width,
            rank + 1,
            rows_of(rows),
            {projections_.data(), width},
            {errors_.data(), width},
            Update::subtract});
  Vector stretch(width, 0.0);  // from this residual to one of the drawn RSS
  linalg_kernels().add_squares(errors_.data(), n, 0, width, width, stretch.data());

  Responses y{Matrix(n, count), Vector(count)};
  Matrix signal(rank, count);
  for (Index lane = 0; lane < count; ++lane) {
    for (Index c = 0; c < rank; ++c)
      signal[c][lane] = block_.alpha()[c * width + lane] * std::sqrt(setting_->spectrum.lam[c]);
    stretch[lane] = stretch[lane] > 0 ? std::sqrt(block_.rss()[lane] / stretch[lane]) : 0;
    y.means[lane] = projections_[rank * width + lane] * std::sqrt(scenario_.sigma2 / static_cast<double>(n));
  }
  multiply({n, count, rank, rows_of(rows), rows_of(signal), into(y.centred)});
  for (Index i = 0; i < n; ++i) {
    for (Index lane = 0; lane < count; ++lane)
      y.centred[i][lane] += errors_[i * width + lane] * stretch[lane];
  }
  return y;
}

Vector Sampler::leave_one_out(const Responses& y) const {
  const Index n = scenario_.n, rank = block_.view.rank, width = block_.view.width, count = block_.view.used;
  const StoredRows source(
      {slice_columns(setting_->rows, 0, rank), y.centred, Vector(n, 1 / static_cast<double>(n))});
  Spectrum spectrum{
      setting_->spectrum.lam, {}, Matrix(rank, count), Vector(block_.rss(), block_.rss() + count)};
  for (Index c = 0; c < rank; ++c) std::copy_n(block_.alpha() + c * width, count, spectrum.alpha[c]);
  Buffer<Index> lanes(count);
  std::iota(lanes.begin(), lanes.end(), 0);
  const RowCount counted = row_count();
  Vector ks(count), errors(count);
  leave_one_out_k({source, spectrum, &counted}, 1, lanes, false, {ks, errors});
  return ks;
}

}  // namespace ridgekit
