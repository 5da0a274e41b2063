#include "glm/responses.hpp"

#include <cmath>
#include <numeric>

#include "rows/rows.hpp"
#include "runtime/median.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

constexpr double kHuberConstant = 1.345;  // 95% efficiency under normal errors
constexpr double kNormalQuartile = 0.6744897501960817;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(Status::bad_response, parts...);
}

}  // namespace

GlmResponses::GlmResponses(const Glm& glm, bool intercept, Index rows, Index width)
    : family(glm.family),
      intercept(intercept),
      rows(rows),
      width(width),
      y(padded(rows * width), 0.0),
      weights(y.size(), 0.0),
      offset(glm.offset.columns > 0 ? y.size() : 0, 0.0),
      eta(y.size(), 0.0) {}

void GlmResponses::read(Index lane, const Data& data, const Table& offsets) {
  const Index n = data.size();
  const Selection chosen = selection(data, 0, n);
  const auto load = [&](const Table& table, Vector& into) {
    if (table.columns > 0) linalg_kernels().load(table, chosen, nullptr, &into[lane], width);
  };
  load(data.y, y), load(data.weights, weights), load(offsets, offset);
  const bool weighted = data.weighted(), binomial = family == Family::binomial;
  const double highest = binomial ? 1 : std::numeric_limits<double>::max();
  const double lowest = family == Family::huber ? -highest : 0;
  const Index step = width, end = n * step;
  double least = kInfinity, most = -kInfinity, lightest = weighted ? kInfinity : 1;
  bool in_range = true, has_share = false;
  for (Index at = lane; at < end; at += step) {
    const double value = y[at];
    in_range &= (value >= lowest) & (value <= highest);
    has_share |= value * (1 - value) > 0;
    least = std::min(least, value), most = std::max(most, value);
    if (weighted)
      lightest = std::min(lightest, weights[at]);
    else
      weights[at] = 1;
  }
  has_shares[lane] = binomial && has_share;
  const bool is_refused = !in_range || (has_shares[lane] && !weighted);
  for (Index i = 0, at = lane; i < n && (is_refused || !offset.empty()); ++i, at += width) {
    const double value = y[at];
    if (!(value >= lowest && value <= highest) || (binomial && value * (1 - value) > 0 && !weighted)) {
      if (!std::isfinite(value)) throw BadValue("y", chosen[i], 0, value);
      if (family == Family::poisson)
        refuse("a Poisson y cannot be negative, but row ", chosen[i], " has ", value);
      refuse("a binomial y is 0 or 1, or a share with its number of trials as the weight, but row ",
             chosen[i], " has ", value);
    }
    if (!offset.empty() && !std::isfinite(offset[at])) throw BadValue("offset", chosen[i], 0, offset[at]);
  }
  if (family == Family::binomial && (most == 0 || least == 1))
    refuse("y has only one class, and a binomial fit needs both");
  if (family == Family::poisson && most == 0) refuse("every count in y is 0, so the rate has no estimate");
  present[lane] = static_cast<double>(n), least_weight[lane] = lightest;
  if (family == Family::huber) centre_robustly(lane);
}

void GlmResponses::centre_robustly(Index lane) {
  Vector values(static_cast<Index>(present[lane]));
  for (Index i = 0, at = lane; i < std::ssize(values); ++i, at += width)
    values[i] = y[at] -= offset.empty() ? 0 : std::exchange(offset[at], 0.0);
  shift[lane] = intercept ? median(values) : 0;
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = std::abs(y[i * width + lane] -= shift[lane]);
  unit[lane] = median(values) / kNormalQuartile;
  if (unit[lane] == 0) {
    refuse("over half of y's values are ", shift[lane],
           ", so Huber's scale, the median absolute residual, is 0; for counts, use the Poisson family");
  }
}

void GlmResponses::saturate() {
  saturated.resize(y.size());
  glm_kernels().saturate(family, std::ssize(y), y.data(), saturated.data());
}

void GlmResponses::prepare() {
  if (family == Family::poisson || std::ranges::count(has_shares, true) > 0) saturate();
  for (Index lane = 0; lane < width; ++lane) {
    double total = 0, sum = 0, of_offsets = 0;
    for (Index at = lane; at < rows * width; at += width) total += weights[at], sum += weights[at] * y[at];
    for (Index at = lane; at < std::ssize(offset); at += width) of_offsets += weights[at] * offset[at];
    weight[lane] = null_curvature[lane] = total;
    start[lane] = 0;
    if (family == Family::huber || total == 0) continue;
    const double mean = sum / total, rest = family == Family::binomial ? 1 - mean : 1;
    null_curvature[lane] *= mean * rest;
    if (intercept) start[lane] = std::log(mean / rest) - of_offsets / total;
  }
  if (intercept && !offset.empty() && family != Family::huber) fit_intercepts();
}

// With an offset the intercept has no closed form. Its Newton steps are cut to a length at which they
// descend.
void GlmResponses::fit_intercepts() {
  constexpr Index kMostSteps = 2000;
  Vector scores(y.size()), curvatures(y.size());
  PerLane<bool> settled = {};
  for (Index step = 0; step < kMostSteps && std::ranges::count(settled, true) < width; ++step) {
    checkpoint();
    for (Index at = 0; at < std::ssize(y); at += width) std::copy_n(start.begin(), width, &scores[at]);
    MoveSums sums;
    glm_kernels().linearize(run(), scores.data(), curvatures.data(), eta.data(), sums);
    for (Index lane = 0; lane < width; ++lane) {
      double score = 0, curvature = 0;
      for (Index at = lane; at < rows * width; at += width) score += scores[at], curvature += curvatures[at];
      if (settled[lane]) continue;
      settled[lane] = !(std::abs(score) > 1e-7 * curvature);
      if (curvature > 0) start[lane] += std::clamp(score / curvature, -1.0, 1.0);
    }
  }
}

ResponseRun GlmResponses::run(Index first, Index count) const {
  const auto from = [=](const Vector& values) { return values.empty() ? nullptr : values.data() + first; };
  return {family,       padded(count),   from(y),           from(weights),
          from(offset), from(saturated), threshold_.data(), damping_.data()};
}

double GlmResponses::sum(const double (&by_lane)[kPadding], Index lane) const {
  return width > 1 ? by_lane[lane] : std::reduce(by_lane, by_lane + kPadding);
}

double GlmResponses::largest(const double (&by_lane)[kPadding], Index lane) const {
  return width > 1 ? by_lane[lane] : std::ranges::max(by_lane);
}

LossSums GlmResponses::losses(const double* leverages) const {
  constexpr Index kVectorsAtOnce = 512;
  const Index vectors = std::ssize(y) / kPadding;
  return reduce_parts(
      width > 1 ? 1 : threads_for(200.0 * static_cast<double>(rows)),
      [&](int part, int parts) {
        LossSums sums;
        for_blocks(vectors, kVectorsAtOnce, part, parts, [&](Index first, Index count) {
          const Index at = first * kPadding;
          glm_kernels().losses(run(at, count * kPadding), &eta[at], leverages ? leverages + at : nullptr,
                               nullptr, sums);
        });
        return sums;
      },
      [](LossSums& sums, const LossSums& more) {
        for (const auto part :
             {&LossSums::deviance, &LossSums::fitted, &LossSums::held_out, &LossSums::pearson})
          std::ranges::transform(sums.*part, more.*part, sums.*part, std::plus());
      });
}

Vector GlmResponses::curvatures() const {
  ResponseRun rows = run();
  rows.offset = nullptr;
  Vector scores = eta, same = eta, result(eta.size());
  MoveSums sums;
  glm_kernels().linearize(rows, scores.data(), result.data(), same.data(), sums);
  return result;
}

double GlmResponses::residual_scale(Index lane) const {
  Vector sizes;
  sizes.reserve(rows);
  for (Index at = lane; at < rows * width; at += width) {
    if (weights[at] > 0) sizes.push_back(std::sqrt(weights[at]) * std::abs(y[at] - eta[at]));
  }
  return median(sizes) / kNormalQuartile;
}

void GlmResponses::set_huber(Index lane, double scale, double damping) {
  const Index count = width > 1 ? 1 : kPadding;
  std::fill_n(&threshold_[lane], count, kHuberConstant * scale);
  std::fill_n(&damping_[lane], count, damping);
}

double GlmResponses::huber_scale(Index lane) const { return threshold_[lane] / kHuberConstant; }

}  // namespace ridgekit
