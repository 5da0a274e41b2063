// Batches of logistic, Poisson and Huber fits. Small items take a SIMD lane each. One that is large, or that
// its lane cannot fit, is fitted alone, which also finds out what is wrong with it.
#include <cmath>

#include "batch/fitter.hpp"
#include "batch/regrouped.hpp"
#include "glm/counted_rows.hpp"
#include "glm/estimator.hpp"
#include "glm/lane_design.hpp"
#include "linalg/dense.hpp"
#include "model/terms.hpp"
#include "runtime/memory.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// A fit takes about this many Gaussian ones.
constexpr double kStepsPerFit = 10;
constexpr Index kItemsPerTask = 64;

struct Item {
  Data data;
  Table offset;
};

Matrix gathered(const Table& table, const Data& data) {
  Matrix rows(data.size(), table.columns);
  if (!rows.empty())
    linalg_kernels().load(table, selection(data, 0, data.size()), nullptr, rows[0], rows.stride());
  return rows;
}

// One thread's share of the items.
class GlmFitter {
 public:
  using ItemOf = std::function<Item(Index item)>;

  GlmFitter(const Glm& glm, const Choice& choice, const FitOptions& options, Fits& fits, ItemOf read_item)
      : glm_(glm), choice_(choice), options_(options), fits_(fits), item_of_(std::move(read_item)) {
    const Penalty* penalty = options.penalty;
    const bool diagonal =
        !recodes(scaling_of(options)) && !(penalty && std::ranges::count(penalty->factors, kInfinity) > 0);
    has_lanes_ = diagonal && choice.method() != Method::cv && !(glm.one_step && is_tuned(choice, glm.family));
  }

  void add(Index item) {
    const Data data = item_of_(item).data;
    if (!suits_lanes(data)) return fit_alone(item);
    longest_ = std::max(longest_, data.size());
    waiting_.push_back(item);
    if (std::ssize(waiting_) == simd_lanes()) flush();
  }

  void flush() {
    if (waiting_.empty()) return;
    const Index rows = LaneDesign::room_for(std::exchange(longest_, 0)), p = fits_.predictors;
    LaneDesign design(rows, p, scaling_of(options_));
    GlmResponses responses(glm_, options_.intercept, rows, design.width);
    PerLane<bool> sound = {};
    for (Index lane = 0; lane < std::ssize(waiting_); ++lane) sound[lane] = read(lane, design, responses);
    responses.prepare();
    design.prepare(responses);
    Newton newton(design, std::move(responses));

    PerLane<> ks = in_every_lane(choice_.parameter());
    const bool one_step = glm_.one_step || choice_.is_family();
    std::optional<Fits> stepped;
    if (is_tuned(choice_, glm_.family)) {
      ks = tune(newton, choice_.method(), sound).k;
    } else if (one_step || choice_.method() != Method::given) {
      stepped = step_from_maximum(design, newton, sound);
      std::ranges::copy(stepped->k, ks.begin());
    }
    if (!one_step) {
      if (glm_.family == Family::huber) newton.restart();
      converge(newton, ks, sound);
    }
    const Vector point = newton.coefficients();
    for (Index lane = 0; lane < std::ssize(waiting_); ++lane) {
      const Index item = waiting_[lane];
      if (!sound[lane]) {
        fit_alone(item);
        continue;
      }
      double intercept = newton.responses.shift[lane];
      if (options_.intercept)
        intercept += one_step ? stepped->intercept[lane] : point[p * design.width + lane];
      for (Index j = 0, at = lane; j < p; ++j, at += design.width) {
        const double slope = one_step ? stepped->coef[lane * p + j] / design.divisors[at] : point[at];
        intercept -= (fits_.coef[item * p + j] = slope) * design.centre[at];
      }
      fits_.status[item] = Status::ok, fits_.k[item] = ks[lane], fits_.intercept[item] = intercept;
    }
    waiting_.clear();
  }

 private:
  bool suits_lanes(const Data& data) const {
    const Index n = data.size(), p = fits_.predictors;
    if (!has_lanes_ || n <= p + 1 || !LaneDesign::serves(n, p)) return false;
    const bool is_auto = choice_.method() == Method::automatic;
    if (!is_auto && choice_.method() != Method::loo) return true;
    try {  // A lane can leave out only whole rows, one at a time.
      if (is_frequency_table(data, glm_.family)) return false;
      return !is_auto || n > kCountedRowsPerColumn * p ||
             count_distinct_rows(data, options_.intercept).empty();
    } catch (const BadValue&) {
      return false;
    }
  }

  bool read(Index lane, LaneDesign& design, GlmResponses& responses) const {
    auto [data, offset] = item_of_(waiting_[lane]);
    try {
      const Buffer<Index> present = data.weighted() ? present_rows(data).rows : Buffer<Index>();
      if (data.weighted()) data.rows = Selection::of(present);
      if (data.size() <= fits_.predictors + 1) return false;
      design.read(lane, data.x, selection(data, 0, data.size()));
      responses.read(lane, data, offset);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  static void converge(Newton& newton, PerLane<> ks, PerLane<bool>& sound) {
    for (Index lane = 0; lane < newton.design.width; ++lane) ks[lane] = sound[lane] ? ks[lane] : kNaN;
    newton.converge(ks);
    for (Index lane = 0; lane < newton.design.width; ++lane)
      sound[lane] = ks[lane] >= 0 && newton.status[lane] == Status::ok;
  }

  // Rules and one-step estimates are a Gaussian batch, as in GlmEstimator::linearized(). Its cross-products
  // of [Z, 1, y] are the Hessian H, Hc and c'Hc + RSS at the maximum c. The results are on Z.
  Fits step_from_maximum(const LaneDesign& design, Newton& newton, PerLane<bool>& sound) const {
    const Index p = fits_.predictors, width = design.width;
    const bool huber = glm_.family == Family::huber;
    converge(newton, in_every_lane(0), sound);
    const Vector point = newton.coefficients();
    const Matrix hessian = huber ? newton.gaussian_hessian() : newton.hessian();
    FitOptions options = options_;
    options.scale = Scale::none;
    Fits fits{p, Vector(width, kNaN), Vector(width), Vector(width * p), Buffer<Status>(width, Status::ok)};
    BatchFitter fitter(choice_, options, fits, {},
                       [](Index) -> Fit { fail(Status::undefined_k, "left out"); });
    Matrix products(p + 2, p + 2);
    const Vector no_shift(p + 1, 0.0);
    for (Index lane = 0; lane < width; ++lane) {
      if (!sound[lane]) continue;
      const auto divisor = [&](Index j) { return j < p ? design.divisors[j * width + lane] : 1; };
      const double rows = newton.responses.present[lane], dof = rows - static_cast<double>(design.order);
      double& squares = products[p + 1][p + 1] =
          dof * (huber ? huber_variance(newton.responses, lane, dof) : 1);
      products[p][p] = 1;  // not used without an intercept
      for (Index i = 0; i < design.order; ++i) {
        double with_y = 0;
        for (Index j = 0; j < design.order; ++j) {
          const double entry = design.entry(hessian, i, j, lane);
          products[i][j] = entry / (divisor(i) * divisor(j));
          with_y += entry * point[j * width + lane];
        }
        products[i][p + 1] = with_y / divisor(i);
        squares += with_y * point[i * width + lane];
      }
      fitter.add(lane, products[0], products.stride(), no_shift.data(), rows);
    }
    fitter.flush();
    for (Index lane = 0; lane < width; ++lane) sound[lane] &= fits.status[lane] == Status::ok;
    return fits;
  }

  // A group's rows are copied out, so that its cost does not depend on the size of the whole table.
  void fit_alone(Index item) {
    auto [data, offset] = item_of_(item);
    Matrix x, y, weights, known;
    if (data.size() > 0 && 2 * data.size() < data.x.rows) {
      x = gathered(data.x, data), y = gathered(data.y, data);
      weights = gathered(data.weights, data), known = gathered(offset, data);
      data = {view(x), view(y), view(weights)}, offset = view(known);
    }
    try {
      const Glm glm{glm_.family, offset, glm_.one_step};
      const GlmFit fit = GlmEstimator(data, glm, options_).coefficients(choice_);
      fits_.status[item] = Status::ok, fits_.k[item] = fit.k, fits_.intercept[item] = fit.linear.intercept();
      std::ranges::copy(fit.linear.coef, &fits_.coef[item * fits_.predictors]);
    } catch (const Error& error) {
      if (error.status() == Status::interrupted || error.status() == Status::invalid_argument) throw;
      record_failure(fits_, item, error.status());
    }
  }

  const Glm& glm_;
  const Choice& choice_;
  const FitOptions& options_;
  Fits& fits_;
  ItemOf item_of_;
  bool has_lanes_;
  Buffer<Index> waiting_;
  Index longest_ = 0;
};

// `rows` is the items' mean number.
void fit_items(Fits& fits, Index rows, const Glm& glm, const Choice& choice, const FitOptions& options,
               const GlmFitter::ItemOf& read_item) {
  const Index items = std::ssize(fits.k);
  const int threads =
      threads_for(kStepsPerFit * item_cost(rows, fits.predictors, choice) * static_cast<double>(items));
  const Index per_task = LaneDesign::serves(rows, fits.predictors) ? kItemsPerTask : 1;
  const Index tasks = ceil_divide(items, per_task);
  TaskQueue queue(tasks);
  team(tasks < threads ? 1 : threads, [&](int) {
    detail::Pool pool;
    const PoolScope reuse(pool);
    GlmFitter fitter(glm, choice, options, fits, read_item);
    for (Index task; queue.next(task); fitter.flush()) {
      for (Index item = task * per_task; item < std::min(items, (task + 1) * per_task); ++item)
        fitter.add(item);
    }
  });
}

}  // namespace

Fits fit_glm_batch(const Stack& stack, const Glm& glm, Index offset_stride, const Choice& choice,
                   const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  const Data& first = stack.first;
  check_stack(stack);
  require(!glm.offset.separate, "a stack's offsets must be a strided array");
  check_glm(first, glm);
  Fits fits = begin_fits(first, stack.items, choice, options, Keep::estimates);
  fit_items(fits, first.size(), glm, choice, options,
            [&](Index item) { return Item{item_of(stack, item), moved(glm.offset, item * offset_stride)}; });
  return fits;
}

Fits fit_glm_groups(const Data& data, std::span<const Index> codes, Index groups, const Glm& glm,
                    const Choice& choice, const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  check_groups(data, codes, groups, options);
  check_glm(data, glm);
  Fits fits = begin_fits(data, groups, choice, options, Keep::estimates);
  const Regrouped rows(data, codes, groups, glm.offset);
  fit_items(fits, data.size() / std::max<Index>(groups, 1), glm, choice, options,
            [&](Index group) { return Item{rows[group], rows.offset()}; });
  return fits;
}

}  // namespace ridgekit
