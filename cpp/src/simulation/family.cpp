#include "simulation/family.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "runtime/message.hpp"

namespace ridgekit {
namespace {

// Past this the sampler's test of acceptance, a difference of logarithms, has under five digits.
constexpr double kLargestPoissonMean = 1e9;
constexpr double kLargestIntercept = 100;

}  // namespace

void check_family(std::span<const Scenario> scenarios, std::span<const Choice> rules,
                  const Experiment& experiment) {
  const bool counts = draws_counts(experiment);
  for (const Scenario& scenario : scenarios) {
    require(counts || scenario.intercept == 0,
            "intercept is for the binomial and Poisson families; elsewhere it changes no slope's estimate");
    require(std::abs(scenario.intercept) <= kLargestIntercept, "intercept must be from ", -kLargestIntercept,
            " to ", kLargestIntercept, ", got ", scenario.intercept);
    require(
        !counts || scenario.sigma2 == 1,
        "the mean of a binomial or Poisson y sets its variance, so leave sigma2 out; vary intercept or beta");
  }
  require(!counts || ErrorLaw(experiment.errors).spherical_normal(),
          "a binomial or Poisson y has no error term, so it cannot have errors='", experiment.errors, "'");
  require(experiment.family || !experiment.one_step,
          "one_step is for the other families; a Gaussian fit takes only one step anyway");
  require(experiment.gaussian_rules >= 0 && experiment.gaussian_rules <= std::ssize(rules), "there are ",
          rules.size(), " rules, so ", experiment.gaussian_rules, " cannot be Gaussian");
  require(experiment.gaussian_rules == 0 || experiment.family == Family::huber,
          "gaussian(...) sets least squares beside Huber's rules, so it needs family='huber'");
  if (!experiment.family) return;
  for (const Choice& rule : rules.subspan(experiment.gaussian_rules)) {
    require(rule.method() != Method::best_constant,
            "best_constant needs the exact EMSE, which is known only for a Gaussian fit");
    require(rule.method() != Method::oracle || experiment.one_step,
            "with a family, oracle is the best k of the one-step estimate, so it needs one_step");
  }
}

void CountSampler::set(const Setting& setting) {
  means_.resize(scenario_.n);
  for (Index i = 0; i < scenario_.n; ++i)
    means_[i] =
        std::inner_product(setting.beta.begin(), setting.beta.end(), setting.z[i], scenario_.intercept);
  to_means(family_, means_);
  const double largest = std::ranges::max(means_);
  require(largest <= kLargestPoissonMean, "at n = ", scenario_.n, " and p = ", scenario_.p,
          " a row's Poisson mean, exp(intercept + z'β), is ", largest, ", and the limit is ",
          kLargestPoissonMean, "; use a smaller beta, intercept or leverage distance");
}

Matrix CountSampler::draw(Index first_replication, Index count) {
  const Draws draws{key_, kErrorStream, static_cast<std::uint64_t>(first_replication), drawn_.columns()};
  simulation_kernels().draw_counts(family_, draws, means_.data(), scenario_.n, into(drawn_));
  return transpose(drawn_, count);
}

std::vector<Choice> without_searches(std::span<const Choice> rules, Family family) {
  std::vector<Choice> kept;
  for (const Choice& rule : rules) kept.push_back(is_tuned(rule, family) ? Choice(0.0) : rule);
  return kept;
}

FamilyRules::FamilyRules(const Scenario& scenario, const Scoring& scoring, const CompiledRules& on_maximum,
                         Index width)
    : experiment_(scoring.experiment),
      rules_(scoring.rules.subspan(experiment_.gaussian_rules)),
      block_(scenario, *experiment_.family, width),
      spectra_(block_.spectra.view),
      selector_(on_maximum.choices, &on_maximum.program, spectra_),
      parameters_(rules_, spectra_),
      test_dof_(draws_counts(experiment_) ? kInfinity : static_cast<double>(scenario.n - 1 - scenario.p)),
      k_(width),
      work_(2 * scenario.p * kPadding),
      coef_(scenario.p, width) {
  if (!has_ols(scenario)) return;
  if (scoring.critical) variances_ = Matrix(scenario.p, width);
  if (std::ranges::any_of(rules_, &Choice::needs_vectors)) {
    loadings_.resize(block_.vectors.size());
    spectra_.loadings = loadings_.data(), spectra_.shared_loadings = false;
    spectra_.predictor_step = scenario.p, spectra_.component_step = 1;
  }
  if (std::ranges::count(rules_, Method::oracle, &Choice::method) > 0) {
    truth_.resize(scenario.p * width);
    spectra_.truth = truth_.data();
  }
}

void FamilyRules::set(const Setting& setting) {
  setting_ = &setting;
  block_.set(setting.z, setting.beta);
}

// α = E'β, for each replication's own E.
void FamilyRules::set_truth() {
  const Index size = std::ssize(truth_);
  multiply({1,
            size,
            spectra_.predictors,
            {setting_->beta.data(), 0},
            {block_.vectors.data(), size},
            {truth_.data(), size}});
}

void FamilyRules::select() {
  if (block_.vectors.empty()) return;
  if (!loadings_.empty())
    set_lane_loadings(spectra_.predictors, spectra_.width, spectra_.lam, block_.vectors.data(),
                      loadings_.data());
  if (!truth_.empty()) set_truth();
  selector_.prepare();
  selector_.select();
  parameters_.compute();
}

void FamilyRules::find_k(Index rule) {
  const Choice& choice = rules_[rule];
  const bool has_maxima = !block_.vectors.empty();
  if (is_tuned(choice, *experiment_.family) && (has_maxima || !experiment_.one_step)) {
    block_.tune(choice, k_.data());
  } else if (has_maxima || choice.method() == Method::given) {
    std::copy_n(selector_.k(rule), spectra_.width, k_.begin());
  } else {
    std::ranges::fill(k_, kNaN);
  }
}

// The one-step estimates at k_, or with these factors.
void FamilyRules::step(const double* factors) {
  if (!block_.vectors.empty()) {
    simulation_kernels().step_from_maxima(spectra_, block_.vectors.data(), k_.data(), factors, into(coef_),
                                          variances_.empty() ? Strided<double>{} : into(variances_),
                                          work_.data());
  }
  for (Index lane = 0; lane < spectra_.used; ++lane) {
    if (!block_.has_maximum(lane)) coef_[0][lane] = kNaN;
  }
}

void FamilyRules::score(const Matrix& y, Scores& scores) {
  block_.start(y);
  scores.add_missing_maxima([&](Index lane) { return !block_.has_maximum(lane); });
  if (draws_counts(experiment_) && experiment_.measures.ols) {
    std::ranges::fill(k_, 0.0);
    step(nullptr);
    scores.stand_in_for_ols(coef_);
  }
  select();
  for (Index rule = 0; rule < std::ssize(rules_); ++rule) {
    const Index entrant = experiment_.gaussian_rules + rule;
    find_k(rule);
    step(selector_.factors(rule));
    if (!experiment_.one_step && !rules_[rule].is_family()) block_.minimize(k_.data(), coef_);
    scores.add_estimates(entrant, coef_, k_.data());
    if (!block_.vectors.empty()) scores.add_parameters(entrant, parameters_, rule);
    if (!variances_.empty()) scores.add_wald_tests(entrant, coef_, variances_, test_dof_);
  }
}

}  // namespace ridgekit
