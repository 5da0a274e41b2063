// Runs a compiled formula over a block of lanes. As in NumPy, NaN passes through everything.
#include "kernels/spectra.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Entries of an operand are `step` apart: 0 for a scalar, so that it meets every entry of a vector.
struct Operand {
  double* values;
  Index step;

  Vec operator()(Index j, Index lane) const { return load(values + j * step + lane); }
};

struct Step {
  Index rank, width;
  Operand result, a, b;

  template <class Compute>
  [[gnu::noinline]] void fill(Compute compute) const {
    const Operand to = result;
    const Index entries = to.step ? rank : 1, lanes = width;
    const Compute local = compute;  // the stores could otherwise change what it holds
    for (Index j = 0; j < entries; ++j) {
#pragma GCC unroll 2
      for (Index lane = 0; lane < lanes; lane += kLanes)
        store(to.values + j * to.step + lane, local(j, lane));
    }
  }

  template <class Compute>
  void unary(Compute compute) const {
    fill([=, x = a](Index j, Index lane) { return compute(x(j, lane)); });
  }

  template <class Compute>
  void binary(Compute compute) const {
    fill([=, x = a, y = b](Index j, Index lane) { return compute(x(j, lane), y(j, lane)); });
  }

  template <class Combine>
  void reduce(Combine combine) const {
    fill([=, x = a, count = rank](Index, Index lane) {
      Vec total = x(0, lane);
      for (Index j = 1; j < count; ++j) total = combine(total, x(j, lane));
      return total;
    });
  }
};

constexpr auto kSmaller = [](Vec x, Vec y) { return select((x < y) | isnan(x), x, y); };
constexpr auto kLarger = [](Vec x, Vec y) { return select((x > y) | isnan(x), x, y); };

Vec power(Vec base, Vec exponent) {
  const Vec size = select(abs(base) == 1.0, Vec(1.0), exp(exponent * log(abs(base))));
  const Vec of_negative = select(is_flint(exponent), select(is_odd(exponent), -size, size), Vec(kNaN));
  return select(exponent == 0.0, Vec(1.0), select(base < 0.0, of_negative, size));
}

// One logarithm for each eight entries, where their product is sure to stay in range.
Vec geometric_mean(Operand x, Index count, Index lane) {
  Vec logarithms = 0.0;
  for (Index first = 0; first < count; first += 8) {
    const Index end = least(first + 8, count);
    Vec product = 1.0, smallest = 1.0, largest = 1.0;
    for (Index j = first; j < end; ++j) {
      product *= x(j, lane);
      smallest = min(smallest, x(j, lane));
      largest = max(largest, x(j, lane));
    }
    Vec sum = log(product);
    if (const Mask extreme = (smallest < 1e-36) | (largest > 1e36); any(extreme)) {
      Vec one_by_one = 0.0;
      for (Index j = first; j < end; ++j) one_by_one += log(x(j, lane));
      sum = select(extreme, one_by_one, sum);
    }
    logarithms += sum;
  }
  return exp(logarithms / static_cast<double>(count));
}

// Batcher's merge exchange, whose comparisons do not depend on the values. A lane with a NaN
// becomes all NaN.
void sort(const Step& step) {
  const Index count = step.rank, width = step.width;
  double* const values = step.result.values;
  for (Index lane = 0; lane < width; lane += kLanes) {
    Mask spoilt(false);
    for (Index j = 0; j < count; ++j) spoilt = spoilt | isnan(step.a(j, lane));
    for (Index j = 0; j < count; ++j)
      store(values + j * width + lane, select(spoilt, Vec(kNaN), step.a(j, lane)));
  }
  Index top = 1;
  while (2 * top < count) top *= 2;
  for (Index bit = top; bit > 0; bit /= 2) {
    for (Index reach = 2 * top, distance = bit, side = 0; reach > bit;
         reach /= 2, distance = reach - bit, side = bit) {
      for (Index j = 0; j + distance < count; ++j) {
        if ((j & bit) != side) continue;
        double *first = values + j * width, *second = first + distance * width;
        for (Index lane = 0; lane < width; lane += kLanes) {
          const Vec x = load(first + lane), y = load(second + lane);
          store(first + lane, min(x, y));
          store(second + lane, max(x, y));
        }
      }
    }
  }
}

Vec quantile(Operand sorted, Index count, Index lane, Vec level) {
  const Mask valid = (level >= 0.0) & (level <= 1.0);
  const Vec position = select(valid, level, Vec(0.0)) * static_cast<double>(count - 1);
  const Vec whole = floor(position), fraction = position - whole;
  Vec below = kNaN, above = kNaN;
  for (Index j = static_cast<Index>(reduce_min(whole)), last = static_cast<Index>(reduce_max(whole));
       j <= last; ++j) {
    const Mask here = valid & (whole == static_cast<double>(j));
    below = select(here, sorted(j, lane), below);
    above = select(here, sorted(least(j + 1, count - 1), lane), above);
  }
  return select((fraction == 0.0) | (above == below), below, below + fraction * (above - below));
}

void execute(const Instruction& instruction, const Spectra& spectra, const Step step) {
  const auto source = [&](auto read) {
    step.fill([spectra, read](Index j, Index lane) { return Vec(read(LaneSpectra{spectra, lane}, j)); });
  };
  using S = const LaneSpectra&;
  switch (instruction.op) {
    case Op::constant: return source([&](S, Index) { return instruction.constant; });
    case Op::lam: return source([](S s, Index j) { return s.lam(j); });
    case Op::alpha: return source([](S s, Index j) { return abs(s.alpha(j)); });  // the sign convention
    case Op::rss: return source([](S s, Index) { return s.rss(); });
    case Op::rows: return source([](S s, Index) { return s.rows(); });
    case Op::free_rows: return source([](S s, Index) { return s.free_rows(); });
    case Op::predictors: return source([](S s, Index) { return static_cast<double>(s.all.predictors); });
    case Op::rank: return source([](S s, Index) { return static_cast<double>(s.all.rank); });
    case Op::vif_max:
      return source(
          [](S s, Index) { return s.all.rank < s.all.predictors ? Vec(kInfinity) : s.largest_vif(0.0); });
    case Op::spread: return step.unary([](Vec x) { return x; });
    case Op::negate: return step.unary([](Vec x) { return -x; });
    case Op::sqrt: return step.unary([](Vec x) { return sqrt(x); });
    case Op::abs: return step.unary([](Vec x) { return abs(x); });
    case Op::log: return step.unary([](Vec x) { return log(x); });
    case Op::exp: return step.unary([](Vec x) { return exp(x); });
    case Op::add: return step.binary([](Vec x, Vec y) { return x + y; });
    case Op::subtract: return step.binary([](Vec x, Vec y) { return x - y; });
    case Op::multiply: return step.binary([](Vec x, Vec y) { return x * y; });
    case Op::divide: return step.binary([](Vec x, Vec y) { return x / y; });
    case Op::power: return step.binary([](Vec x, Vec y) { return power(x, y); });
    case Op::minimum: return step.binary(kSmaller);
    case Op::maximum: return step.binary(kLarger);
    case Op::sum: return step.reduce([](Vec x, Vec y) { return x + y; });
    case Op::min: return step.reduce(kSmaller);
    case Op::max: return step.reduce(kLarger);
    case Op::gmean:
      return step.fill([&](Index, Index lane) { return geometric_mean(step.a, step.rank, lane); });
    case Op::sort: return sort(step);
    case Op::quantile:
      return step.fill([&](Index, Index lane) { return quantile(step.a, step.rank, lane, step.b(0, lane)); });
  }
}

void run(const Instruction* program, Index length, const Spectra& spectra, double* registers, Index scalars) {
  const Index rank = spectra.rank, width = spectra.width;
  const auto operand = [=](Register held) {
    if (held.is_vector) return Operand{registers + (scalars + held.slot * rank) * width, width};
    return Operand{registers + held.slot * width, 0};
  };
  for (const Instruction* next = program; next != program + length; ++next) {
    execute(*next, spectra, {rank, width, operand(next->result), operand(next->a), operand(next->b)});
  }
}

}  // namespace

void install_formula(Kernels& table) { table.run = run; }

}  // namespace ridgekit::RIDGEKIT_LEVEL
