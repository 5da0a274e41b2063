#include "select/lane_selector.hpp"
#include "rules/kernels.hpp"
#include "select/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgekit {

SpectraBlock::SpectraBlock(Index rank, Index predictors, Index width, Index unpenalized)
    : values_(2 * (rank + 1) * width) {
  view = {rank, predictors, width, width, static_cast<double>(unpenalized)};
  view.lam = lam();
  view.alpha = alpha();
  view.rss = rss();
  view.rows = rows();
}

void SpectraBlock::set_design(const Basis& basis, const Spectrum& spectrum, const RowCount& count,
                              bool loadings) {
  for (Index j = 0; j < view.rank; ++j) std::fill_n(lam() + j * view.width, view.width, spectrum.lam[j]);
  std::fill_n(rows(), view.width, count.rows);
  if (!spectrum.counts.empty()) {
    view.counts = spectrum.counts.data();
    view.counted = std::round(std::reduce(spectrum.counts.begin(), spectrum.counts.end()));
  }
  if (!loadings) return;
  loadings_ = spectrum.eigenvectors();
  for (Index i = 0; i < view.predictors; ++i) {
    for (double& entry : std::span(loadings_[i], view.rank)) entry *= basis.length[i];
  }
  view.loadings = loadings_[0];
  view.predictor_step = loadings_.stride();
  view.component_step = 1;
}

void SpectraBlock::set_targets(const Spectrum& spectrum, const RowCount& count,
                               std::span<const Index> targets) {
  view.used = std::ssize(targets);
  view.alike = view.used == 1;
  const auto spread = [&, last = view.used - 1, width = view.width](const double* from, double* to) {
    for (Index lane = 0; lane < last; ++lane) to[lane] = from[targets[lane]];
    std::fill(to + last, to + width, from[targets[last]]);
  };
  for (Index j = 0; j < view.rank; ++j) spread(spectrum.alpha[j], alpha() + j * view.width);
  spread(spectrum.rss.data(), rss());
  if (count.interpolates) std::fill_n(rss(), view.width, 0.0);
}

namespace {

// For a method that finds each lane's k from its α̂ and RSS. Any other leaves `k` alone.
void search(Method method, const Spectra& spectra, double* k) {
  switch (method) {
    case Method::automatic:
    case Method::aicc:
    case Method::gcv:
    case Method::reml:
    case Method::min_mse:
    case Method::oracle: select_kernels().minimize(method, spectra, k); break;
    case Method::hk_iterated:
    case Method::mcdonald_galarneau:
    case Method::cule: select_kernels().iterate(method, 0, spectra, k); break;
    default: break;
  }
}

}  // namespace

void run_setup(const Program& program, const Spectra& spectra, double* registers) {
  rules_kernels().run(program.setup.data(), std::ssize(program.setup), spectra, registers, program.scalars);
}

void run_body(const Program& program, const Spectra& spectra, double* registers) {
  Index done = 0;
  const auto run_until = [&](Index end) {
    rules_kernels().run(program.body.data() + done, end - done, spectra, registers, program.scalars);
    done = end;
  };
  for (const Index place : program.searches) {
    run_until(place);
    const Instruction& step = program.body[place];
    search(static_cast<Method>(static_cast<int>(step.constant)), spectra,
           registers + step.result.slot * spectra.width);
  }
  run_until(std::ssize(program.body));
}

LaneSelector::LaneSelector(std::span<const Choice> choices, const Program* program, const Spectra& spectra)
    : choices_(choices), program_(program), spectra_(spectra), results_(choices.size()) {
  const Index held = program ? program->scalars + program->vectors * spectra.rank : 0;
  registers_.resize((held + std::ssize(choices)) * spectra.width);
  Index outputs = 0;
  for (Index rule = 0; rule < std::ssize(choices); ++rule) {
    const Choice& choice = choices[rule];
    Result& result = results_[rule] = {registers_.data() + (held + rule) * spectra.width, nullptr, outputs};
    std::fill_n(result.k, spectra.width, choice.parameter());
    if (choice.method() == Method::formula) result.k = output(outputs);
    if (choice.is_family()) result.factors = output(outputs + 1);
    if (choice.compiled()) outputs += choice.compiled()->outputs();
  }
}

double* LaneSelector::output(Index number) {
  const Register held = program_->outputs[number];
  return registers_.data() +
         (held.is_vector ? program_->scalars + held.slot * spectra_.rank : held.slot) * spectra_.width;
}

void LaneSelector::call(const CompiledRule& rule, const Result& result) {
  Buffer<Argument> arguments;
  for (Index number = result.first_output + 1; number < result.first_output + rule.outputs(); ++number) {
    arguments.push_back(
        {output(number), program_->outputs[number].is_vector ? spectra_.rank : 0, spectra_.width});
  }
  rule.function(arguments, spectra_.used, result.k);
  const double* unit = output(result.first_output);
  for (Index lane = 0; lane < spectra_.used; ++lane) result.k[lane] *= unit[lane];
}

void LaneSelector::prepare() {
  if (program_) run_setup(*program_, spectra_, registers_.data());
  for (Index rule = 0; rule < std::ssize(choices_); ++rule) {
    const Method method = choices_[rule].method();
    if (method == Method::edf || method == Method::vif)
      select_kernels().iterate(method, choices_[rule].parameter(), spectra_, k(rule));
    if (method == Method::best_constant) select_kernels().minimize(method, spectra_, k(rule));
  }
}

void LaneSelector::select() {
  if (program_) run_body(*program_, spectra_, registers_.data());
  for (Index rule = 0; rule < std::ssize(choices_); ++rule) {
    const Method method = choices_[rule].method();
    if (method == Method::function) call(*choices_[rule].compiled(), results_[rule]);
    search(method, spectra_, k(rule));
  }
}

}  // namespace ridgekit
