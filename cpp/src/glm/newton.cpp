#include "glm/newton.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// Separated rows gain about 1 in η from each step, so this reaches a k of 1e-80 or so.
constexpr Index kMostSteps = 200;
// While no η moves by more than this, no W grows by more than its exponential, so the step must descend. That
// spares a test which rounding would decide near the minimum.
constexpr double kSafeMove = 0.5;
constexpr double kArmijoShare = 1e-4, kWolfeShare = 0.01;
// A step of this size may fall well short, if it ends with this share of its first slope left.
constexpr double kLongStep = 0.25, kSteepShare = 0.05;
// Steps below this that fail to halve so many times are rounding noise.
constexpr double kNoisyStep = 1e-6;
constexpr int kMostStalls = 3;
// A step along which every η moves to its y's side, or stays to within this share of the largest move, can
// be repeated for ever with gain: the rows are separated (Albert and Anderson 1984).
constexpr double kContraryShare = 1e-9;
// Stands for k = ∞, in units of the trace of Z'Z.
constexpr double kHugeK = 1e100;
// Huber's scale stops here, as a share of y's, when most rows can be fitted exactly.
constexpr double kLeastScale = 1e-8;
// Outliers' damping is steered as by Levenberg and Marquardt: a whole step cuts it by this factor, and one
// that had to be shortened raises it. The floor keeps rounding from wandering along a direction that is flat.
constexpr double kDampingCut = 0.03, kLeastDamping = 1e-9;

bool any_of(const PerLane<bool>& flags) { return std::ranges::find(flags, true) != flags.end(); }

// Solves s = m(s), where m is the scale of the residuals of the fit at s: the secant method on m(s) − s, kept
// inside whatever bracket has been found.
class ScaleSearch {
 public:
  double next(double scale, double measured) {
    const double excess = measured - scale;
    (excess > 0 ? low_ : high_) = scale;
    const double secant = scale - excess * (scale - last_scale_) / (excess - last_excess_);
    last_scale_ = scale, last_excess_ = excess;
    const auto is_inside = [&](double value) { return value > low_ && value < high_; };
    const double guess = is_inside(secant) ? secant : is_inside(measured) ? measured : (low_ + high_) / 2;
    return std::clamp(guess, scale / 8, scale * 8);  // so that the fit can follow
  }

 private:
  double low_ = 0, high_ = kInfinity, last_scale_ = kNaN, last_excess_ = kNaN;
};

}  // namespace

Newton::Newton(const GlmDesign& design, GlmResponses prepared, std::span<const double> guess)
    : design(design),
      responses(std::move(prepared)),
      width_(design.width),
      point_(design.order * width_),
      step_(point_.size(), 0.0),
      diagonal_(padded(design.order) * width_, 0.0),
      gradient_(point_.size()) {
  if (guess.empty()) {
    restart();
    return;
  }
  for (Index at = 0; at < std::ssize(point_); ++at) point_[at] = guess[at / width_];
}

void Newton::restart() {
  for (Index lane = 0; lane < width_; ++lane) restart(lane);
  // Without slopes or an offset, a likelihood has the same W in every row.
  const bool is_known = !design.gram.empty() && responses.offset.empty() && responses.family != Family::huber;
  measure(!is_known);
  if (is_known)
    hessian_ = weighted_sum({&design.gram, 1}, {responses.null_curvature[0] / responses.weight[0]});
  for (Index lane = 0; lane < width_; ++lane) null_deviance[lane] = deviance(lane);
}

void Newton::restart(Index lane) {
  for (Index j = 0; j < design.order; ++j) point_[j * width_ + lane] = 0;
  if (responses.intercept) point_[(design.order - 1) * width_ + lane] = responses.start[lane];
  if (responses.family == Family::huber) responses.set_huber(lane, null_scale(lane), 1);
  is_measured_ = false;
}

double Newton::null_scale(Index lane) const {
  return responses.unit[lane] * std::sqrt(responses.weight[lane] / responses.present[lane]);
}

void Newton::give_up(Index lane, Status reason) {
  status[lane] = reason;
  restart(lane);
}

void Newton::measure(bool with_hessian) {
  checkpoint();
  sums_ = design.linearize(responses, point_, gradient_,
                           with_hessian || design.cheap_hessians ? &hessian_ : nullptr);
  is_measured_ = true;
}

double Newton::objective(Index lane) const {
  double sum = deviance(lane);
  for (Index at = lane; at < std::ssize(point_); at += width_) sum += diagonal_[at] * square(point_[at]);
  return sum;
}

double Newton::prior_variance(Index lane) const {
  double sum = 0;
  for (Index at = lane; at < std::ssize(point_); at += width_)
    sum += design.penalty[at] == 0 ? 0 : square(design.size[at]) / design.penalty[at];
  return sum;
}

void Newton::converge(const PerLane<>& ks, Accuracy accuracy) {
  PerLane<bool> active = {};
  for (Index lane = 0; lane < width_; ++lane) {
    if (std::isnan(ks[lane])) continue;
    active[lane] = true, status[lane] = Status::ok, k_[lane] = ks[lane];
    const double k = std::min(ks[lane], kHugeK * responses.weight[lane] * prior_variance(lane));
    for (Index at = lane; at < std::ssize(point_); at += width_) diagonal_[at] = k * design.penalty[at];
  }
  responses.family == Family::huber ? find_huber_scales(active, accuracy) : minimize(active, accuracy);
}

PerLane<Newton::Step> Newton::find_steps(double residual) {
  for (Index at = 0; at < std::ssize(point_); ++at) step_[at] = descent(at);
  design.solve(hessian_, diagonal_, step_, residual);
  PerLane<Step> steps = {};
  for (Index lane = 0; lane < width_; ++lane) {
    double all = 0, penalized = 0, point = 0;
    for (Index at = lane; at < std::ssize(point_); at += width_) {
      const double moved = square(design.size[at] * step_[at]);
      all += moved;
      if (design.penalty[at] > 0) penalized += moved, point += square(design.size[at] * point_[at]);
    }
    const double unit = responses.unit[lane];
    steps[lane] = {std::sqrt(all) / unit, std::sqrt(penalized) / unit, std::sqrt(point) / unit,
                   slope_along_step(lane)};
  }
  return steps;
}

// A residual r of a step's equations leaves an error of up to ‖r‖ / k, along directions that only the penalty
// holds: those of dependent columns, or of a fold's test rows. This relative residual keeps that error to a
// `share` of the coefficients.
double Newton::bounding_residual(double share) const {
  double pull = 0, right = 0;
  for (Index j = 0; j < design.order; ++j)
    pull += square(diagonal_[j] * point_[j]), right += square(descent(j));
  return right > 0 ? std::max(share * std::sqrt(pull / right), 100 * kEpsilon) : 1;
}

// Positive while the objective is still falling.
double Newton::slope_along_step(Index lane) const {
  double sum = 0;
  for (Index at = lane; at < std::ssize(point_); at += width_) sum += step_[at] * descent(at);
  return sum;
}

void Newton::minimize(PerLane<bool> active, Accuracy accuracy) {
  if (!is_measured_) measure(true);
  PerLane<> last_size = in_every_lane(kInfinity);
  PerLane<int> stalls = {};
  // An iterative design's rough step may be small only for what it has missed. If so, finer ones check it.
  bool is_checking = false;
  for (Index count = 0; any_of(active); ++count) {
    const PerLane<Step> steps =
        find_steps(std::min(accuracy.residual, is_checking ? bounding_residual(accuracy.step) : 1));
    for (Index lane = 0; lane < width_; ++lane) {
      if (!active[lane]) continue;
      const auto [size, penalized_size, point_size, decrement] = steps[lane];
      const bool is_noise = size <= kNoisyStep * std::max(1.0, point_size);
      stalls[lane] += (is_noise || is_checking) && size > last_size[lane] / 2;
      last_size[lane] = size;
      const bool has_stalled = stalls[lane] == kMostStalls;
      if (size <= accuracy.step * point_size + 100 * kEpsilon || (has_stalled && is_noise)) {
        active[lane] = false;
      } else if (!(size < kInfinity) || count == kMostSteps || has_stalled) {
        active[lane] = false;
        give_up(lane, Status::no_convergence);
      }
    }
    if (any_of(active)) {
      take_steps(active, steps, accuracy);
    } else if (design.is_iterative && !is_checking && status[0] == Status::ok &&
               bounding_residual(accuracy.step) < accuracy.residual) {
      is_checking = active[0] = true, stalls[0] = 0, last_size[0] = kInfinity;
    }
  }
}

// Halves each step until the objective falls by a share of what was promised (Armijo's rule). Huber's loss is
// nearly |e| when its scale is small, and halving would hop over the narrow parts that are curved. So there a
// step that was too long is bisected to the least point on its line.
void Newton::take_steps(PerLane<bool>& active, const PerLane<Step>& steps, Accuracy accuracy) {
  const bool huber = responses.family == Family::huber;
  const Vector origin = point_;
  PerLane<> before = {}, damping = {}, too_short = {}, length = in_every_lane(1), largest = {};
  bool with_hessian = false;
  for (Index lane = 0; lane < width_; ++lane) {
    if (!active[lane]) continue;
    before[lane] = objective(lane);
    damping[lane] = responses.run().damping[lane];
    // Huber's Hessian jumps whenever a row crosses the threshold, so its steps are judged beside the scale.
    const double size = steps[lane].size * (huber ? null_scale(lane) / responses.huber_scale(lane) : 1);
    with_hessian |= std::max(size, damping[lane]) > accuracy.keeps_hessian;
  }
  // Separation shows only in plain steps, so one that the penalty does not hold back is left as it is.
  const bool lengthens = !huber && !design.cheap_hessians && design.order >= kCostlyOrder && k_[0] > 0 &&
                         steps[0].penalized_size > std::max(kLongStep, steps[0].size / 8);
  // Only the point that is taken needs a Hessian, and as a rule that is the first.
  Index trials = 0;
  for (PerLane<bool> trying = active; any_of(trying); ++trials) {
    for (Index lane = 0; lane < width_; ++lane) {
      for (Index at = lane; at < std::ssize(point_) && trying[lane]; at += width_)
        point_[at] = origin[at] + length[lane] * step_[at];
      if (!huber || !trying[lane]) continue;
      const double factor = length[lane] == 1 ? kDampingCut : 0.5 / length[lane];
      responses.set_huber(lane, responses.huber_scale(lane),
                          std::clamp(factor * damping[lane], kLeastDamping, 1.0));
    }
    measure(with_hessian && trials == 0 && !lengthens);
    for (Index lane = 0; lane < width_; ++lane) {
      if (!trying[lane]) continue;
      const Step& step = steps[lane];
      if (length[lane] == 1) {
        largest[lane] = responses.largest(sums_.largest, lane) / responses.unit[lane];
        const bool is_free = k_[lane] == 0 || step.penalized_size <= kContraryShare * step.size;
        if (!huber && is_free && largest[lane] > kSafeMove &&
            responses.largest(sums_.contrary, lane) <= kContraryShare * largest[lane]) {
          trying[lane] = active[lane] = false;
          give_up(lane, Status::separated);
          continue;
        }
      }
      const double wanted =
          before[lane] * (1 + 100 * kEpsilon) - kArmijoShare * length[lane] * step.decrement;
      const bool descends = objective(lane) <= wanted;
      const double slope = huber && length[lane] < 1 ? slope_along_step(lane) / step.decrement : 0;
      const double range = length[lane] - too_short[lane];
      trying[lane] = !(descends && std::abs(slope) <= kWolfeShare) &&
                     range * largest[lane] > (huber ? kFinalAccuracy.step / 10 : kSafeMove);
      if (descends && slope > 0) too_short[lane] = length[lane];
      length[lane] = too_short[lane] + range / 2;
    }
  }
  if (lengthens && trials == 1 && active[0]) lengthen_step(origin, steps[0].decrement);
  if (!design.cheap_hessians && (lengthens || (with_hessian && trials > 1))) measure(true);
}

// As rows move to their own side W falls, so the quadratic model stops short. Going further takes a few
// passes without a Hessian, and spares a third of the steps on wide data.
void Newton::lengthen_step(const Vector& origin, double decrement) {
  constexpr double kGrowth = 1.4, kLongest = 6;
  for (double length = kGrowth; length < kLongest && slope_along_step(0) > kSteepShare * decrement;
       length *= kGrowth) {
    const double before = objective(0);
    const Vector last = point_;
    for (Index j = 0; j < design.order; ++j) point_[j] = origin[j] + length * step_[j];
    measure(false);
    if (objective(0) < before) continue;
    point_ = last;
    return;
  }
}

// Huber's threshold is a multiple of the residuals' own scale, so the two are found together.
void Newton::find_huber_scales(PerLane<bool> active, Accuracy accuracy) {
  PerLane<ScaleSearch> searches;
  for (Index count = 0; any_of(active); ++count) {
    minimize(active, accuracy);
    for (Index lane = 0; lane < width_; ++lane) {
      active[lane] &= status[lane] == Status::ok;
      if (!active[lane]) continue;
      const double scale = responses.huber_scale(lane), least = kLeastScale * null_scale(lane);
      const double measured = std::max(least, responses.residual_scale(lane));
      const double next = std::max(least, searches[lane].next(scale, measured));
      if (std::abs(next - scale) <= accuracy.step * scale + 100 * kEpsilon * null_scale(lane)) {
        active[lane] = false;
      } else if (count == kMostSteps) {
        active[lane] = false;
        give_up(lane, Status::no_convergence);
      } else {
        responses.set_huber(lane, next, responses.run().damping[lane]);
        is_measured_ = false;
      }
    }
  }
}

Vector Newton::coefficients() const {
  Vector result(point_.size());
  for (Index at = 0; at < std::ssize(result); ++at)
    result[at] = k_[at % width_] == kInfinity && design.penalty[at] > 0 ? 0 : point_[at] + step_[at];
  return result;
}

PerLane<> Newton::removable_shares() const {
  if (design.is_iterative) return {};
  Vector step = gradient_;
  design.solve(hessian_, Vector(diagonal_.size(), 0.0), step, 0);
  PerLane<> shares = {};
  for (Index lane = 0; lane < width_; ++lane) {
    double decrement = 0;
    for (Index at = lane; at < std::ssize(step); at += width_) decrement += step[at] * gradient_[at];
    const double share = 2 * decrement / deviance(lane);
    shares[lane] = share >= 0 && share < 1 ? share : 1;
  }
  return shares;
}

Matrix Newton::gaussian_hessian() const {
  GlmResponses unclipped = responses;
  for (Index lane = 0; lane < width_; ++lane) unclipped.set_huber(lane, kLargestSum, 1);
  Vector gradient(point_.size());
  Matrix hessian;
  design.linearize(unclipped, point_, gradient, &hessian);
  return hessian;
}

}  // namespace ridgekit
