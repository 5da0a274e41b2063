#include "batch/fitter.hpp"

#include <cmath>
#include <numeric>

#include "batch/kernels.hpp"
#include "model/terms.hpp"
#include "ridgekit/inference.hpp"
#include "rows/checks.hpp"
#include "rows/rows.hpp"
#include "runtime/message.hpp"
#include "select/select_k.hpp"

namespace ridgekit {
namespace {

// Past these sizes a vector of problems has outgrown the cache, and one problem at a time is as fast.
constexpr Index kMostLanePredictorsGiven = 80;
constexpr Index kMostLanePredictorsTuned = 160;
constexpr Index kMostLaneRows = 1 << 14;
// loo passes over a vector of items some twenty times, so each may have only this many values.
constexpr Index kMostLeftOutValues = 2560;

bool keeps_statistics(const Fits& fits) { return !fits.n.empty(); }

void record_statistics(Fits& fits, Index item, const Fit& fit) {
  const Model model = model_of(fit, {.threads = 1});
  const Statistics figures = statistics(model);
  fits.n[item] = fit.basis.sample_size;
  fits.edf[item] = figures.edf[0];
  fits.r2[item] = figures.r2[0];
  double* const errors = &fits.se[item * fits.predictors];
  try {
    const Matrix unit = unit_variances(model, Covariance::sandwich);
    for (Index j = 0; j < fits.predictors; ++j) errors[j] = std::sqrt(figures.s2_k[0] * unit[0][j]);
  } catch (const Error& error) {  // The estimates stand, even if rounding hides their errors.
    if (error.status() != Status::dependent_columns) throw;
    std::fill_n(errors, fits.predictors, kNaN);
  }
}

}  // namespace

void check_stack(const Stack& stack) {
  const Data& first = stack.first;
  require(stack.items >= 0, "a stack cannot have ", stack.items, " items");
  require(!first.x.separate && !first.y.separate && !first.weights.separate,
          "a stack must be made of strided arrays");
  check_shapes(first);
}

void check_groups(const Data& data, std::span<const Index> codes, Index groups, const FitOptions& options) {
  require(std::ssize(codes) == data.x.rows, "X has ", data.x.rows, " rows but groups has ", codes.size());
  require(groups >= 0, "there cannot be ", groups, " groups");
  require(options.folds.given.empty(), "groups differ in their rows, so cv takes a number of folds for them");
}

Fits begin_fits(const Data& data, Index items, const Choice& choice, const FitOptions& options, Keep keep) {
  require(!data.x.sparse, "batches, groups and windows take dense X, not a sparse matrix");
  require(data.levels.count == 0, "batches, groups and windows cannot absorb an effect");
  if (options.penalty) check_penalty(*options.penalty, data.x.columns);
  check_available(choice, true);
  require(data.y.columns == 1, "each fit of a batch takes one response, but y has ", data.y.columns,
          " columns");
  require(choice.ks().empty(), "a batch takes one k for all its fits, but k has ", choice.ks().size(),
          " numbers");
  check_tables(data);
  const Index p = data.x.columns, assessed = keep == Keep::statistics ? items : 0;
  return {.predictors = p,
          .k = Vector(items),
          .intercept = Vector(items),
          .coef = Vector(items * p),
          .status = Buffer<Status>(items),
          .n = Vector(assessed),
          .edf = Vector(assessed),
          .r2 = Vector(assessed),
          .se = Vector(assessed * p)};
}

bool fits_in_lanes(const Fits& fits, const Choice& choice, const FitOptions& options) {
  const Index predictors = fits.predictors;
  const bool leaves_out = choice.method() == Method::loo;
  if (choice.method() == Method::cv || (choice.is_family() && keeps_statistics(fits))) return false;
  if (most_lane_rows(predictors, choice) <= predictors + 1) return false;
  if (const Penalty* penalty = options.penalty) {
    const auto& factors = penalty->factors;
    const Index unpenalized = std::ranges::count(factors, 0.0);
    if (recodes(scaling_of(options)) || std::ranges::count(factors, kInfinity) > 0) return false;
    // The lanes' eigenvectors are those of the penalised columns alone.
    if (unpenalized == predictors ||
        (unpenalized > 0 && (choice.needs_vectors() || choice.is_family() || leaves_out)))
      return false;
  }
  return predictors <=
         (choice.method() == Method::given ? kMostLanePredictorsGiven : kMostLanePredictorsTuned);
}

Index most_lane_rows(Index predictors, const Choice& choice) {
  return choice.method() == Method::loo ? kMostLeftOutValues / (predictors + 2) : kMostLaneRows;
}

double item_cost(Index rows, Index predictors, const Choice& choice) {
  const double size = static_cast<double>(predictors + 8);
  return size * size * (static_cast<double>(rows) + size) * (choice.method() == Method::given ? 1 : 4);
}

void record_failure(Fits& fits, Index item, Status status) {
  fits.status[item] = status;
  fits.k[item] = fits.intercept[item] = kNaN;
  std::fill_n(&fits.coef[item * fits.predictors], fits.predictors, kNaN);
  if (!keeps_statistics(fits)) return;
  fits.n[item] = fits.edf[item] = fits.r2[item] = kNaN;
  std::fill_n(&fits.se[item * fits.predictors], fits.predictors, kNaN);
}

BatchFitter::BatchFitter(const Choice& choice, const FitOptions& options, Fits& fits, RowsOf rows_of,
                         FitAlone fit_alone)
    : choice_(choice),
      fits_(fits),
      rows_of_(std::move(rows_of)),
      fit_alone_(std::move(fit_alone)),
      lanes_(simd_lanes()) {
  const Index p = fits.predictors;
  if (!fits_in_lanes(fits, choice, options)) return;
  for (Index j = 0; j < p; ++j) stretches_.push_back(1 / std::sqrt(penalty_factor(scaling_of(options), j)));
  const Index order = p - std::ranges::count(stretches_, kInfinity);
  block_.emplace(order, order, lanes_, scaling_of(options).unpenalized() + p - order);
  products_ = claim((p + 2) * (p + 2));
  shift_ = claim(p + 1);
  rows_ = block_->rows();
  carried_ = claim(p * (p + 1));
  coef_ = claim(p + 1);
  figures_ = claim(p + 2);
  problems_ = {.predictors = p,
               .scale = options.scale,
               .intercept = options.intercept,
               .stretches = stretches_.data(),
               .products = products_,
               .shift = shift_,
               .centre = claim(p + 1),
               .remainder = claim(p + 1),
               .norm = claim(p + 1),
               .length = claim(p),
               .rows = rows_,
               .rss = block_->rss(),
               .sums = needs_only_sums(choice) && order == p ? claim(3) : nullptr,
               .excess = claim(1),
               .work = claim(2 * (p + 2) * (p + 1 + kProbes))};
  penalized_ = problems_;
  if (order < p) {
    penalized_.predictors = order;
    penalized_.products = claim((order + 2) * (order + 2));
    penalized_.length = claim(order);
  }
  Spectra& spectra = block_->view;
  spectra.loadings = carried_ + lanes_;
  spectra.predictor_step = 1;
  spectra.component_step = p + 1;
  spectra.shared_loadings = false;
  spectra.sums = problems_.sums;
  selector_.emplace(choice, spectra);
  if (choice.method() != Method::loo) return;
  item_rows_ = Matrix(lanes_, round_up(most_lane_rows(p, choice), kRowsTogether) * (p + 2));
  lane_rows_.resize(item_rows_.columns() * lanes_);
  left_out_.resize(lane_rows_.size());
}

double* BatchFitter::claim(Index count) { return storage_.emplace_back(count * lanes_, 0.0).data(); }

void BatchFitter::add(Index item, const double* products, Index stride, const double* shift, double rows,
                      double weight) {
  const Index p = fits_.predictors, lanes = lanes_;
  if (!(rows > static_cast<double>(p + problems_.intercept))) return add_alone(item);
  for (Index i = 0; i < p + 2; ++i, products += stride) {
    double* const to = products_ + i * (p + 2) * lanes + filled_;
    for (Index j = i; j < p + 2; ++j) to[j * lanes] = products[j] * weight;
  }
  for (Index j = 0; j <= p; ++j) shift_[j * lanes + filled_] = shift[j];
  rows_[filled_] = rows;
  items_[filled_] = item;
  if (++filled_ == lanes) flush();
}

void BatchFitter::fit_lanes(Index first, Index count, const LaneRows& rows) {
  const double n = static_cast<double>(rows.rows);
  batch_kernels().sum_lanes(rows, shift_, products_);
  std::fill_n(rows_, lanes_, n);
  std::iota(items_, items_ + count, first);
  filled_ = count;
  flush(&rows);
}

void BatchFitter::add_alone(Index item) {
  try {
    const Fit fit = fit_alone_(item);
    fits_.status[item] = Status::ok;
    fits_.k[item] = fit.k[0];
    fits_.intercept[item] = fit.intercept[0];
    std::copy_n(fit.coef[0], fits_.predictors, &fits_.coef[item * fits_.predictors]);
    if (keeps_statistics(fits_)) record_statistics(fits_, item, fit);
  } catch (const Error& error) {
    if (error.status() == Status::interrupted || error.status() == Status::invalid_argument) throw;
    record_failure(fits_, item, error.status());
  }
}

// A sound lane has full rank and a residual, so of the count of rows only copies can matter, and only to
// auto and to the statistics. Those have several counts, so they leave such a lane to a single fit.
void BatchFitter::discount_copies(Index used) {
  const double most_rows = static_cast<double>(kCountedRowsPerColumn * fits_.predictors);
  for (Index lane = 0; lane < used; ++lane) {
    if (rows_[lane] > most_rows || !(problems_.excess[lane] <= 1)) continue;
    const Vector distinct = count_distinct_rows(rows_of_(items_[lane]), problems_.intercept);
    if (distinct.empty() || distinct[0] >= rows_[lane]) continue;
    rows_[lane] = distinct[0];
    if (keeps_statistics(fits_)) problems_.excess[lane] = kInfinity;
  }
}

// Reads each lane's rows again, less its shift, and turns them into the lanes.
LaneRows BatchFitter::gather_rows(Index used) {
  const Index p = fits_.predictors, lanes = lanes_;
  const auto load = linalg_kernels().load;
  Data items[kPadding];
  Index n = 0;
  for (Index lane = 0; lane < used; ++lane) {
    items[lane] = rows_of_(items_[lane]);
    if (items[lane].size() > most_lane_rows(p, choice_)) problems_.excess[lane] = kInfinity;
    if (problems_.excess[lane] <= 1) n = std::max(n, items[lane].size());
  }
  Vector shift(p + 1);
  for (Index lane = 0; lane < lanes; ++lane) {
    double *const x = item_rows_[lane], *const y = x + n * p, *const weights = y + n;
    std::fill_n(weights, n, 0.0);
    if (!(problems_.excess[lane] <= 1)) continue;
    const Data& data = items[lane];
    const Selection rows = selection(data, 0, data.size());
    for (Index j = 0; j <= p; ++j) shift[j] = shift_[j * lanes + lane];
    load(data.x, rows, shift.data(), x, p);
    load(data.y, rows, &shift[p], y, 1);
    data.weighted() ? load(data.weights, rows, nullptr, weights, 1)
                    : void(std::fill_n(weights, rows.count, 1.0));
  }
  const Table turned{item_rows_[0], n * (p + 2), lanes, sizeof(double),
                     item_rows_.stride() * Index{sizeof(double)}};
  load(turned, {.count = turned.rows}, nullptr, lane_rows_.data(), lanes);
  return {n,
          p,
          problems_.intercept,
          {lane_rows_.data(), p},
          nullptr,
          nullptr,
          lane_rows_.data() + n * (p + 1) * lanes};
}

void BatchFitter::flush(const LaneRows* rows) {
  const Index used = std::exchange(filled_, 0), p = fits_.predictors, lanes = lanes_;
  if (used == 0) return;
  std::fill(rows_ + used, rows_ + lanes, rows_[0]);
  block_->view.used = used;
  batch_kernels().reduce_lanes(problems_);
  if (choice_.method() == Method::automatic || keeps_statistics(fits_)) discount_copies(used);
  bool converged = true;
  if (choice_.method() != Method::given) {
    if (penalized_.predictors < p) batch_kernels().project_lanes(problems_, penalized_);
    const bool leaves_out = choice_.method() == Method::loo;
    const bool vectors = leaves_out || detail_for(choice_) == Detail::vectors;
    converged = problems_.sums || batch_kernels().decompose_lanes(penalized_, vectors, block_->lam(),
                                                                  block_->alpha(), carried_);
    selector_->prepare();
    selector_->select();
    if (leaves_out) {
      std::fill(problems_.excess + used, problems_.excess + lanes, kInfinity);
      batch_kernels().leave_one_out_lanes(problems_, block_->view, rows ? *rows : gather_rows(used),
                                          left_out_.data(), selector_->k(0));
    }
  }
  const double* const k = selector_->k(0);
  batch_kernels().solve_lanes(problems_, k, selector_->factors(0), block_->alpha(), carried_, coef_);
  if (keeps_statistics(fits_)) batch_kernels().assess_lanes(problems_, k, figures_);
  for (Index lane = 0; lane < used; ++lane) {
    const Index item = items_[lane];
    const double intercept = coef_[p * lanes + lane];  // finite only if every slope is
    if (!converged || !(problems_.excess[lane] <= 1)) {
      add_alone(item);
    } else if (!std::isfinite(intercept) || !(k[lane] >= 0 || choice_.is_family())) {
      record_failure(fits_, item, Status::undefined_k);
    } else {
      record_lane(lane, k[lane]);
    }
  }
}

void BatchFitter::record_lane(Index lane, double k) {
  const Index item = items_[lane], p = fits_.predictors, lanes = lanes_;
  fits_.status[item] = Status::ok;
  fits_.k[item] = k;
  fits_.intercept[item] = coef_[p * lanes + lane];
  for (Index j = 0; j < p; ++j) fits_.coef[item * p + j] = coef_[j * lanes + lane];
  if (!keeps_statistics(fits_)) return;
  fits_.n[item] = rows_[lane];
  fits_.edf[item] = figures_[p * lanes + lane];
  fits_.r2[item] = figures_[(p + 1) * lanes + lane];
  for (Index j = 0; j < p; ++j) fits_.se[item * p + j] = figures_[j * lanes + lane];
}

}  // namespace ridgekit
