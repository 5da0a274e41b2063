#include "glm/estimator.hpp"

#include <cmath>
#include <random>

#include "fit/fitting.hpp"
#include "glm/counted_rows.hpp"
#include "rows/checks.hpp"
#include "rows/copies.hpp"
#include "rows/sparse_rows.hpp"
#include "select/cross_validation.hpp"
#include "select/parameters.hpp"

namespace ridgekit {
namespace {

const char* separation_of(Family family) {
  return family == Family::binomial ? "predict the class of some rows perfectly"
                                    : "pick out rows whose counts are all 0";
}

// Whether a Hessian would take under half a second to sum, even from dense blocks.
bool can_afford_hessians(const Data& data) {
  constexpr double kMostOperations = 3e10;
  const double n = static_cast<double>(data.size()), p = static_cast<double>(data.x.columns);
  return n * p * std::min(n, p) <= kMostOperations && can_reduce(data);
}

// The direct route gives every figure, so it serves a sparse X too while it takes a second or so.
bool is_iterative(const Data& data, const Glm& glm, const Choice* choice, Solver solver) {
  constexpr Index kModestOrder = 1000;
  const Method method = choice ? choice->method() : Method::formula;
  const bool can = data.x.sparse && !glm.one_step &&
                   (method == Method::automatic || method == Method::cv ||
                    (method == Method::given && choice->parameter() > 0));
  require(can || solver != Solver::iterative, "the iterative solver is for a sparse X, and with a family it ",
          "takes only a k above 0, \"auto\" or \"cv\", and no one_step");
  if (solver != Solver::automatic || !can) return solver == Solver::iterative;
  return !can_afford_hessians(data) ||
         (std::min(data.size(), data.x.columns) > kModestOrder && is_mostly_zeros(data.x));
}

constexpr Index kFolds = 5, kEnoughTestRows = 20'000;

// Five folds by a fixed scramble of the rows, of which only as many are tried as give 20,000 test rows.
// Copies go with their original.
Buffer<Fold> scrambled_folds(const Data& data, bool has_copies, Buffer<Index>& rows) {
  const Index n = data.size();
  const Buffer<Index> originals = has_copies ? find_copies(data.x, present_rows(data).rows) : Buffer<Index>();
  const auto fold_of = [&](Index i) {
    return static_cast<Index>((probe(originals.empty() ? i : originals[i], 0) + 1) / 2 * kFolds) % kFolds;
  };
  Buffer<Index> order;
  const Buffer<Index> starts = sort_by_code(data, fold_of, kFolds, order);
  for (Index i = 0; i < 2 * n; ++i) rows.push_back(order.empty() ? data.rows[i % n] : order[i % n]);
  Buffer<Fold> folds;
  for (Index fold = 0; fold < kFolds && starts[fold] < kEnoughTestRows; ++fold) {
    const Index first = starts[fold], last = starts[fold + 1];
    folds.push_back({{rows.data(), last, n - (last - first)}, {rows.data(), first, last - first}});
  }
  return folds;
}

// The same for a frequency table, whose cases are dealt out: each fold's share of each row. Of a row with
// many cases only m are dealt, and the shares' scatter is shrunk by √(m / count) to that of dealing them all.
// std::binomial_distribution would deal differently in each C++ library.
Buffer<Vector> dealt_cases(const Vector& counts, Index rows) {
  constexpr double kMostDealt = 32;
  Buffer<Vector> shares(std::min(kFolds, ceil_divide(kFolds * kEnoughTestRows, rows)), Vector(rows));
  std::mt19937_64 random;
  for (Index i = 0; i < rows; ++i) {
    const double dealt = std::min(counts[i], kMostDealt);
    double hands[kFolds] = {};
    for (Index each = 0; each < static_cast<Index>(dealt); ++each) ++hands[random() % kFolds];
    for (Index fold = 0; fold < std::ssize(shares); ++fold)
      shares[fold][i] = std::lerp(1.0 / kFolds, hands[fold] / dealt, std::sqrt(dealt / counts[i]));
  }
  return shares;
}

}  // namespace

bool can_fall_back(const Data& data, const Glm& glm, const Choice& choice, Solver solver) {
  return solver == Solver::automatic && is_iterative(data, glm, &choice, solver) && can_afford_hessians(data);
}

void check_glm(const Data& data, const Glm& glm) {
  check_tables(data);
  require(data.y.columns == 1, "a family other than the Gaussian takes one response, but y has ",
          data.y.columns, " columns");
  require(glm.offset.columns == 0 || (glm.offset.columns == 1 && glm.offset.rows == data.x.rows), "X has ",
          data.x.rows, " rows, so the offset must be one column of that length");
  require(!glm.offset.sparse, "only X may be sparse");
  require(data.levels.count == 0, "only a Gaussian fit can absorb an effect; give its levels dummy columns");
}

double huber_variance(const GlmResponses& responses, Index lane, double residual_dof) {
  const double threshold = responses.run().threshold[lane];
  double squares = 0, inliers = 0;
  for (Index at = lane; at < responses.rows * responses.width; at += responses.width) {
    const double own = responses.weights[at] * square(responses.y[at] - responses.eta[at]);
    squares += std::min(own, square(threshold));
    inliers += responses.weights[at] > 0 && own <= square(threshold);
  }
  return squares / residual_dof / square(inliers / responses.present[lane]);
}

GlmEstimator::GlmEstimator(const Data& data, const Glm& glm, const FitOptions& options,
                           const Choice* only_choice)
    : glm_(glm),
      options_(options),
      data_(with_weight(data)),
      design_(is_iterative(data_, glm, only_choice, options.solver)
                  ? iterative_design(data_, scaling_of(options), options.progress)
                  : direct_design(data_, scaling_of(options))),
      newton_(*design_, read_responses()) {
  // Rough steps cannot show separation, so the unpenalised terms are first fitted alone, by exact ones.
  if (design_->is_iterative && !design_->basis.mixing.unpenalized.empty()) {
    newton_.converge({kInfinity}, {kFinalAccuracy.step, 0, 100 * kEpsilon});
    if (newton_.status[0] == Status::no_convergence) {
      fail(Status::no_convergence,
           "Newton's method did not converge on the unpenalised columns alone: they may ",
           "be dependent, as a dummy for every level is; drop one, or penalise them");
    }
    if (newton_.status[0] != Status::ok) refuse(newton_.status[0], kInfinity);
  }
}

Data GlmEstimator::with_weight(const Data& data) {
  check_glm(data, glm_);
  Data chosen = data.slice(0, data.size());
  if (!data.weighted()) return chosen;
  present_ = present_rows(data).rows;
  if (std::ssize(present_) < data.size()) chosen.rows = Selection::of(present_);
  if (present_.empty()) fail(Status::too_few_rows, "there are no rows of positive weight");
  return chosen;
}

GlmResponses GlmEstimator::read_responses() const {
  GlmResponses responses(glm_, options_.intercept, data_.size(), 1);
  responses.read(0, data_, glm_.offset);
  responses.prepare();
  return responses;
}

void GlmEstimator::refuse(Status status, double k) const {
  if (status != Status::separated) {
    fail(status, "Newton's method did not converge", k >= 0 ? message(" at k = ", k) : " at any k",
         ": the rows are nearly separated or a few values are extreme; use a larger k, or transform them");
  }
  if (k == 0) {
    fail(status, "separation: the columns ", separation_of(glm_.family),
         ", so the coefficients at k = 0 are infinite; use k=\"auto\" or a k above 0");
  }
  fail(status, "separation: the unpenalised columns ", separation_of(glm_.family),
       ", so their coefficients are infinite at any k; penalise them, or leave out those rows");
}

// Huber's scale may have more than one fixed point. Starting afresh makes the fit depend on k alone.
void GlmEstimator::converge(double k) {
  if (glm_.family == Family::huber) newton_.restart();
  newton_.converge({k});
}

// For leave_one_out(): from a frequency table, one case leaves at a time.
const Vector& GlmEstimator::case_shares() {
  if (case_shares_) return *case_shares_;
  Vector& shares = case_shares_.emplace();
  if (is_frequency_table(data_, glm_.family)) {
    for (Index i = 0; i < data_.size(); ++i) shares.push_back(1 / newton_.responses.weights[i]);
  }
  return shares;
}

// Where no row can be predicted from the others, auto goes by the marginal likelihood.
Method GlmEstimator::criterion(Method asked) const {
  const bool has_counts = glm_.family == Family::poisson || newton_.responses.has_shares[0];
  const bool needs_reml = asked == Method::automatic && has_counts && !design_->is_iterative &&
                          is_saturated_table(data_, options_.intercept);
  return needs_reml ? Method::reml : asked;
}

// A row's copies would give its y away, so they leave with it, wherever a Gaussian fit would count them once.
Tuned GlmEstimator::tune_k(Method method) {
  const bool has_copies = !design_->basis.distinct_rows.empty();
  Buffer<Index> rows;
  if (method == Method::cv)
    return tune_by_folds(newton_, data_, folds_to_use(data_, options_.folds, has_copies, rows));
  Vector leaving = case_shares();
  if (design_->is_iterative) {
    if (leaving.empty()) return tune_by_folds(newton_, data_, scrambled_folds(data_, has_copies, rows));
    const Buffer<Vector> shares = dealt_cases(newton_.responses.weights, data_.size());
    const Selection all = selection(data_, 0, data_.size());
    return tune_by_folds(newton_, data_, Buffer<Fold>(shares.size(), Fold{all, all}), shares);
  }
  if (leaving.empty() && has_copies && method == Method::automatic) {
    const auto [present, weights] = present_rows(data_);
    const Buffer<Index> originals = find_copies(data_.x, present);
    Vector totals(originals.size(), 0.0);
    for (Index i = 0; i < std::ssize(originals); ++i) totals[originals[i]] += weights[i];
    for (Index i = 0; i < std::ssize(originals); ++i) leaving.push_back(totals[originals[i]] / weights[i]);
  }
  return tune(newton_, method, {true}, leaving);
}

const LikelihoodFit& GlmEstimator::likelihood() {
  if (likelihood_) return *likelihood_;
  LikelihoodFit found;
  const auto lacking = [&](Status reason) -> const LikelihoodFit& {
    likelihood_ = LikelihoodFit();
    likelihood_->status = reason;
    return *likelihood_;
  };
  found.residual_dof = free_rows() - static_cast<double>(design_->basis.order());
  if (design_->is_iterative) return lacking(Status::too_large);
  // A likelihood needs no spare rows, since it has no variance to estimate.
  if (found.residual_dof < (glm_.family == Family::huber ? 1 : 0)) return lacking(Status::too_few_rows);
  if (!design_->has_full_rank) return lacking(Status::dependent_columns);
  converge(0);
  if (newton_.status[0] != Status::ok) return lacking(newton_.status[0]);

  const GlmResponses& responses = newton_.responses;
  LinearPredictor linear = design_->linear_predictor(newton_.coefficients());
  linear.at_centre += responses.shift[0];
  found.params = linear.coef;
  found.params.insert(found.params.begin(), linear.intercept());
  found.deviance = newton_.deviance(0);
  if (glm_.family == Family::huber) {
    found.dispersion = huber_variance(responses, 0, found.residual_dof);
    found.variances = design_->variances(newton_.gaussian_hessian());
    for (double& variance : found.variances) variance *= found.dispersion;
  } else {
    found.dispersion =
        found.residual_dof > 0 ? responses.sum(responses.losses().pearson, 0) / found.residual_dof : kNaN;
    found.variances = design_->variances(newton_.hessian());
  }
  return likelihood_.emplace(std::move(found));
}

// The Gaussian problem whose OLS estimate is the maximum-likelihood one, and whose Z'Z is S = Z'WZ there: η,
// regressed on X with the weights W and the first fit's scales. Rules read it, and ridge on it is the
// one-step estimate. Under Huber's loss W is 1.
Model& GlmEstimator::linearized() {
  if (linearized_) return *linearized_;
  const LikelihoodFit& maximum = likelihood();
  if (!can_linearize()) {
    const Status status = maximum.status == Status::ok ? Status::too_few_rows : maximum.status;
    const std::string cause = status == Status::too_few_rows        ? "there are too few rows"
                              : status == Status::dependent_columns ? "the columns are linearly dependent"
                              : status == Status::separated
                                  ? message("there is separation: the columns ", separation_of(glm_.family))
                                  : "it did not converge";
    throw UndefinedRule(status,
                        message("a rule or a one-step estimate needs the maximum-likelihood fit, but ", cause,
                                "; use k=\"auto\" or a number, without one_step"));
  }
  converge(0);
  const GlmResponses& responses = newton_.responses;
  const bool huber = glm_.family == Family::huber;
  const Vector curvatures = huber ? responses.weights : responses.curvatures();
  Vector eta(data_.x.rows, 0.0), weights(data_.x.rows, 0.0);
  for (Index i = 0; i < data_.size(); ++i) {
    eta[data_.rows[i]] = responses.eta[i] - (responses.offset.empty() ? 0 : responses.offset[i]);
    weights[data_.rows[i]] = curvatures[i];
  }
  const Vector divisors = design_->basis.divisors();
  Problem problem = reduce({data_.x, Table::vector(eta.data(), data_.x.rows),
                            Table::vector(weights.data(), data_.x.rows), data_.rows},
                           {options_.scale, options_.intercept, divisors.data(), options_.penalty});
  Spectrum spectrum = decompose(problem.basis, problem.reduction, Detail::vectors).spectrum;
  spectrum.rss[0] = (huber ? maximum.dispersion : 1) * maximum.residual_dof;
  return linearized_.emplace(blank_model(std::move(problem.basis), std::move(spectrum), 1));
}

GlmFit GlmEstimator::coefficients(const Choice& choice) {
  check_available(choice, true);
  require(choice.ks().empty(), "k has ", choice.ks().size(), " numbers, but y has 1 target");
  GlmFit fit;
  fit.family = glm_.family;
  fit.one_step = glm_.one_step || choice.is_family();
  fit.k = choice.parameter();
  fit.cv_error = fit.huber_scale = kNaN;
  factors_ = {};
  if (is_tuned(choice, glm_.family)) {
    const Method method = criterion(choice.method());
    const Tuned tuned = tune_k(method);
    if (std::isnan(fit.k = tuned.k[0])) refuse(newton_.status[0], kNaN);
    if (method != Method::reml) fit.cv_error = tuned.value[0];
  } else if (choice.method() != Method::given) {
    Selected selected = select_k(choice, linearized().basis, linearized().spectrum);
    fit.k = selected.k[0];
    factors_ = std::move(selected.factors);
  }
  k_ = fit.k;
  if (fit.one_step) {
    Model& model = linearized();
    set_estimate(model, 0, k_, factors_);
    const Basis& basis = model.basis;
    const Matrix slopes = ridgekit::coefficients(model).coef;
    const Index p = basis.predictors;
    fit.linear = {Vector(slopes[0], slopes[0] + p), Vector(basis.centre.begin(), basis.centre.begin() + p),
                  basis.centre[p] + less_slopes<double>(basis.remainder.data(), p, slopes[0], p)};
    // That centre is weighted by W. A fit's is Z's own, so that at_centre is the intercept of Z.
    for (Index j = 0; j < p; ++j) {
      fit.linear.at_centre += fit.linear.coef[j] * (design_->basis.centre[j] - fit.linear.centre[j]);
      fit.linear.centre[j] = design_->basis.centre[j];
    }
  } else {
    converge(k_);
    if (newton_.status[0] != Status::ok) refuse(newton_.status[0], k_);
    fit.linear = design_->linear_predictor(newton_.coefficients());
  }
  fit.linear.at_centre += newton_.responses.shift[0];
  return fit;
}

// A one-step estimate is not a point that Newton's method has been to, so its η must be found.
void GlmEstimator::measure_step(GlmFit& fit) {
  if (glm_.family == Family::huber) converge(0);  // for the scale
  GlmResponses& responses = newton_.responses;
  linear_predictions(fit.linear, data_.x, data_.rows, responses.eta.data());
  for (Index i = 0; i < data_.size(); ++i)
    responses.eta[i] += (responses.offset.empty() ? 0 : responses.offset[i]) - responses.shift[0];
  newton_.forget_rows();
  fit.edf = statistics(linearized()).edf[0];
  fit.cv_error = kNaN;
}

GlmFit GlmEstimator::estimate(const Choice& choice, bool held_out) {
  GlmFit fit = coefficients(choice);
  const GlmResponses& responses = newton_.responses;
  if (fit.one_step) {
    measure_step(fit);
    for (const auto& [name, values] : family_parameters(choice, linearized()))
      fit.parameters[name] = values[0];
  } else if (design_->is_iterative) {
    fit.edf = kNaN;
  } else {
    // The trace of H⁻¹A'WA, over the penalised coordinates.
    const Vector inverse = design_->inverse_diagonal(newton_.hessian(), newton_.diagonal());
    for (Index j = 0; j < design_->order && k_ < kInfinity; ++j)
      fit.edf += design_->penalty[j] > 0 ? std::max(0.0, 1 - newton_.diagonal()[j] * inverse[j]) : 0;
    if (held_out) fit.cv_error = leave_one_out(newton_, case_shares()).error[0];
  }
  const LossSums sums = responses.losses();
  fit.deviance = std::max(0.0, responses.sum(sums.deviance, 0));
  if (glm_.family == Family::huber) {
    fit.huber_scale = responses.huber_scale(0);
    fit.null_deviance = fit.dispersion = kNaN;
  } else {
    fit.null_deviance = std::max(0.0, newton_.null_deviance[0]);
    fit.dispersion =
        free_rows() - fit.edf > kSixDigits ? responses.sum(sums.pearson, 0) / (free_rows() - fit.edf) : kNaN;
  }
  fit.rows = design_->basis.rows;
  fit.divisors = design_->basis.divisors();
  fit.unpenalized = design_->basis.mixing.unpenalized;
  return fit;
}

double GlmEstimator::plug_in_mse() {
  if (!can_linearize()) return kNaN;
  set_estimate(linearized(), 0, k_, factors_);
  return statistics(linearized()).mse[0];
}

}  // namespace ridgekit
