#include "simulation/t_tests.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/message.hpp"
#include "runtime/numbers.hpp"

namespace ridgekit {
namespace {

// The table's steps in 1 / ν. It ends at ν = 1/8, and beyond that its last step is extended.
constexpr Index kStepsPerUnit = 128, kSteps = 8 * kStepsPerUnit;

}  // namespace

CriticalValues::CriticalValues(const std::function<double(double)>& quantile) : logarithms_(kSteps + 1) {
  require(quantile != nullptr, "tests and coverage need the experiment's quantile function");
  for (Index step = 0; step <= kSteps; ++step) {
    const double dof = kStepsPerUnit / std::max(static_cast<double>(step), 1e-9);
    logarithms_[step] = std::log(quantile(dof));
    require(std::isfinite(logarithms_[step]), "the critical value at ", dof,
            " degrees of freedom must be positive and finite");
  }
}

double CriticalValues::at(double dof) const {
  if (!(dof > 0)) return kNaN;
  const double place = kStepsPerUnit / dof;
  const auto step = static_cast<Index>(std::min(place, kSteps - 1.0));
  return std::exp(logarithms_[step] +
                  (place - static_cast<double>(step)) * (logarithms_[step + 1] - logarithms_[step]));
}

TTests::TTests(const CriticalValues& critical, const Spectra& spectra)
    : critical_(critical),
      spectra_(spectra),
      shrunk_(spectra.rank, spectra.width),
      weights_(spectra.rank, spectra.width),
      estimates_(spectra.predictors, spectra.width),
      variances_(spectra.predictors, spectra.width),
      dof_(spectra.width),
      reach_(spectra.width),
      figures_(kFigures, spectra.width) {}

void TTests::set(const Axes& axes) {
  axes_ = axes;
  squared_vectors_.assign(axes.vectors.data, axes.vectors.at(spectra_.predictors, 0));
  for (double& entry : squared_vectors_) entry *= entry;
}

void TTests::run(const double* k, const double* factors) {
  const Index p = spectra_.predictors, rank = spectra_.rank, lanes = spectra_.width, used = spectra_.used;
  std::fill_n(dof_.begin(), used, spectra_.rows[0] - spectra_.unpenalized - static_cast<double>(rank));
  std::copy_n(spectra_.rss, used, reach_.begin());  // RSS_k, until it is complete
  for (Index c = 0; c < rank; ++c) {
    for (Index lane = 0; lane < used; ++lane) {
      const double lam = spectra_.lam[c * lanes + lane];
      const double kept = factors ? factors[c * lanes + lane] : lam / (lam + k[lane]),
                   lost2 = square(1 - kept);
      dof_[lane] += lost2;
      reach_[lane] += lost2 * lam * square(spectra_.alpha[c * lanes + lane]);
      shrunk_[c][lane] = kept * spectra_.alpha[c * lanes + lane];
      weights_[c][lane] = square(kept) / lam;
    }
  }
  // A fit that interpolates has ν = 0, and in that limit the interval is the whole line.
  for (Index lane = 0; lane < used; ++lane)
    reach_[lane] =
        dof_[lane] == 0 ? kInfinity : critical_.at(dof_[lane]) * std::sqrt(reach_[lane] / dof_[lane]);
  // From f α̂ and not from the errors, so that k = ∞ gives exactly the interval [0, 0].
  axes_.multiply({p, lanes, rank, axes_.vectors, rows_of(shrunk_), into(estimates_)});
  const Strided<const double> squares{squared_vectors_.data(), axes_.vectors.row_step,
                                      axes_.vectors.column_step};
  axes_.multiply({p, lanes, rank, squares, rows_of(weights_), into(variances_)});
  judge(estimates_, variances_);
}

void TTests::run(const Matrix& coef, const Matrix& variances, double dof) {
  std::ranges::fill(reach_, critical_.at(dof));
  judge(coef, variances);
}

void TTests::judge(const Matrix& estimates, const Matrix& variances) {
  const Index p = spectra_.predictors, used = spectra_.used;
  figures_.clear();
  double zeros = 0;
  for (Index j = 0; j < p; ++j) {
    // A β that is redrawn has no entry of exactly 0, so the first lane speaks for all.
    const bool is_zero = *axes_.beta.at(j, 0) == 0;
    zeros += is_zero;
    double* const rejections = figures_[is_zero ? size : power];
    for (Index lane = 0; lane < used; ++lane) {
      const double half = reach_[lane] * std::sqrt(variances[j][lane]), estimate = estimates[j][lane];
      rejections[lane] += std::abs(estimate) > half;
      figures_[coverage][lane] += std::abs(estimate - *axes_.beta.at(j, lane)) <= half;
      figures_[width][lane] += 2 * half;
    }
  }
  const auto all = static_cast<double>(p);
  const double counts[kFigures] = {zeros, all - zeros, all, all};
  for (Index figure = 0; figure < kFigures; ++figure) {
    for (Index lane = 0; lane < used; ++lane)
      figures_[figure][lane] = std::isnan(reach_[lane]) ? kNaN : figures_[figure][lane] / counts[figure];
  }
}

}  // namespace ridgekit
