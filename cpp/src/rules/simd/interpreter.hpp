// Runs a compiled formula over a block of lanes. As in NumPy, NaN passes through everything.
#pragma once

#include "model/simd/spectra.hpp"
#include "rules/kernels.hpp"
#include "runtime/simd/elementary.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Entries of an operand are `step` apart: 0 for a scalar, so that it meets every entry of a vector.
struct Operand {
  double* values;
  Index step;

  Vec operator()(Index j, Index v) const { return load(values + j * step + v * kLanes); }
  void set(Index j, Index v, Vec value) const { store(values + j * step + v * kLanes, value); }
};

// Batcher's merge-exchange sorting network (Knuth's Algorithm 5.2.2M): calls
// exchange(low, high) for pairs that do not depend on the values.
constexpr void merge_exchange(Index count, auto exchange) {
  Index top = 1;
  while (2 * top < count) top *= 2;
  for (Index bit = top; bit > 0; bit /= 2) {
    for (Index reach = 2 * top, distance = bit, side = 0; reach > bit;
         reach /= 2, distance = reach - bit, side = bit) {
      // Over the j whose `bit` is `side`.
      for (Index j = side; j + distance < count; j = (((j | bit) + 1) & ~bit) | side)
        exchange(j, j + distance);
    }
  }
}

// That network's pairs, listed at compile time. Up to 22 entries there are under 6 pairs per entry.
template <Index Size>
struct Network {
  constexpr Network() {
    merge_exchange(Size, [this](Index first, Index second) { low[count] = first, high[count++] = second; });
  }
  Index count = 0, low[6 * Size] = {}, high[6 * Size] = {};
};

// One instruction on a strip of `Vectors` vectors: enough to hide its latency and its decoding.
template <Index Vectors>
struct Step {
  Index rank;
  Operand result, a, b;

  RIDGEKIT_INLINE static void each(auto work) { unrolled<Vectors>(work); }

  RIDGEKIT_INLINE void fill(auto compute) const {
    for (Index j = 0, entries = result.step ? rank : 1; j < entries; ++j) {
      each([&](Index v) { result.set(j, v, compute(j, v)); });
    }
  }

  RIDGEKIT_INLINE void unary(auto compute) const {
    fill([&](Index j, Index v) { return compute(a(j, v)); });
  }

  RIDGEKIT_INLINE void binary(auto compute) const {
    fill([&](Index j, Index v) { return compute(a(j, v), b(j, v)); });
  }

  RIDGEKIT_INLINE void reduce(auto combine) const {
    Vec totals[Vectors];
    each([&](Index v) { totals[v] = a(0, v); });
    for (Index j = 1; j < rank; ++j) each([&](Index v) { totals[v] = combine(totals[v], a(j, v)); });
    each([&](Index v) { result.set(0, v, totals[v]); });
  }

  RIDGEKIT_INLINE void total(auto term) const {
    Vec totals[Vectors];
    each([&](Index v) { totals[v] = term(0, v); });
    for (Index j = 1; j < rank; ++j) each([&](Index v) { totals[v] += term(j, v); });
    each([&](Index v) { result.set(0, v, totals[v]); });
  }

  // xʸ = exp(y log |x|), with the sign and the special cases mended where they arise.
  // Each stage is finished for the whole strip before the next, so that the vectors overlap.
  RIDGEKIT_INLINE void power() const {
    fill([&](Index j, Index v) { return b(j, v) * logarithm(abs(a(j, v))); });
    fill([&](Index j, Index v) {
      const Vec base = a(j, v), exponent = b(j, v), size = exponential(result(j, v));
      return all((base > 0.0) & (size >= 0.0)) ? size : special_power(base, exponent, size);
    });
  }

  RIDGEKIT_NOINLINE static Vec special_power(Vec base, Vec exponent, Vec size) {
    size = select((abs(base) == 1.0) | (exponent == 0.0), Vec(1.0), size);
    return select(base < 0.0, select(is_flint(exponent), select(is_odd(exponent), -size, size), Vec(kNaN)),
                  size);
  }

  // exp(mean(log x)), with one logarithm for the product of each group of entries. Eight entries within
  // kSafeSize of 1 have a product within 1e288 of 1; a group with any other is taken entry by entry.
  RIDGEKIT_INLINE void geometric_mean() const {
    constexpr Index kGroup = 8;
    constexpr double kSafeSize = 1e36;
    Vec sums[Vectors];
    each([&](Index v) { sums[v] = 0.0; });
    for (Index first = 0; first < rank; first += kGroup) {
      const Index end = least(first + kGroup, rank);
      Vec products[Vectors], smallest[Vectors], largest[Vectors];
      each([&](Index v) { products[v] = smallest[v] = largest[v] = a(first, v); });
      for (Index j = first + 1; j < end; ++j) {
        each([&](Index v) {
          products[v] *= a(j, v);
          smallest[v] = min(smallest[v], a(j, v));
          largest[v] = max(largest[v], a(j, v));
        });
      }
      each([&](Index v) {
        Vec sum = logarithm(products[v]);
        if (const Mask extreme = (smallest[v] < 1 / kSafeSize) | (largest[v] > kSafeSize); any(extreme))
            [[unlikely]] {
          Vec one_by_one = 0.0;
          for (Index j = first; j < end; ++j) one_by_one += any_log(a(j, v));
          sum = select(extreme, one_by_one, sum);
        }
        sums[v] += sum;
      });
    }
    const double share = 1 / static_cast<double>(rank);
    each([&](Index v) { result.set(0, v, exponential(sums[v] * share)); });
  }

  // A lane with a NaN becomes all NaN. Short vectors are sorted in registers, padded with infinity;
  // the largest sizes are about what 16 and 32 vector registers hold.
  RIDGEKIT_INLINE void sort() const {
    if (rank <= 4) return sort_in_registers<4>(a, result, rank);
    if (rank <= 8) return sort_in_registers<8>(a, result, rank);
    if (rank <= 14) return sort_in_registers<14>(a, result, rank);
    if (rank <= 22) return sort_in_registers<22>(a, result, rank);
    Vec spoilt[Vectors];
    each([&](Index v) { spoilt[v] = 0.0; });
    for (Index j = 0; j < rank; ++j) each([&](Index v) { spoilt[v] += abs(a(j, v)); });
    fill([&](Index j, Index v) { return select(isnan(spoilt[v]), spoilt[v], a(j, v)); });
    merge_exchange(rank, [&](Index low, Index high) {
      each([&](Index v) {
        const Vec x = result(low, v), y = result(high, v);
        result.set(low, v, min(x, y));
        result.set(high, v, max(x, y));
      });
    });
  }

  template <Index Size>
  RIDGEKIT_NOINLINE static void sort_in_registers(Operand from, Operand to, Index rank) {
    static constexpr auto kNetwork = Network<Size>();
    for (Index v = 0; v < Vectors; ++v) {
      Vec values[Size], spoilt = 0.0;
      unrolled<Size>([&](Index j) {
        values[j] = j < rank ? from(j, v) : Vec(kInfinity);
        spoilt += abs(values[j]);
      });
      RIDGEKIT_UNROLL(128)
      for (Index i = 0; i < kNetwork.count; ++i) {
        const Vec x = values[kNetwork.low[i]], y = values[kNetwork.high[i]];
        values[kNetwork.low[i]] = min(x, y);
        values[kNetwork.high[i]] = max(x, y);
      }
      unrolled<Size>([&](Index j) {
        if (j < rank) to.set(j, v, select(isnan(spoilt), spoilt, values[j]));
      });
    }
  }

  // Linear interpolation between sorted entries, at level × (rank − 1), as in NumPy. The level is nearly
  // always one for all lanes, and then a single round serves.
  RIDGEKIT_INLINE Vec quantile(Index v) const {
    const Vec level = b(0, v), position = level * static_cast<double>(rank - 1);
    const Vec whole = floor(position), fraction = position - whole;
    Vec below = kNaN, above = kNaN;
    for (Mask waiting = (level >= 0.0) & (level <= 1.0); any(waiting);) {
      const auto j = static_cast<Index>(b.values[v * kLanes + lowest_bit(waiting.mask())] *
                                        static_cast<double>(rank - 1));
      const Mask here = waiting & (whole == static_cast<double>(j));
      below = select(here, a(j, v), below);
      above = select(here, a(least(j + 1, rank - 1), v), above);
      waiting = waiting & ~here;
    }
    return select((fraction == 0.0) | (above == below), below, below + fraction * (above - below));
  }

  // Counted as in Python: from 0, or from the end if negative. NaN if there is no such entry.
  RIDGEKIT_INLINE Vec pick(Index v) const {
    const Vec place = select(b(0, v) < 0.0, b(0, v) + static_cast<double>(rank), b(0, v));
    Vec entry = kNaN;
    for (Index j = 0; j < rank; ++j) entry = select(place == static_cast<double>(j), a(j, v), entry);
    return entry;
  }
};

// Unlike NumPy's, a comparison with NaN is NaN, so that what is undefined stays so.
Vec truth_value(Mask holds, Vec x, Vec y) {
  return select(isnan(x) | isnan(y), Vec(kNaN), select(holds, Vec(1.0), Vec(0.0)));
}

constexpr auto kSmaller = [](Vec x, Vec y) { return select((x < y) | isnan(x), x, y); };
constexpr auto kLarger = [](Vec x, Vec y) { return select((x > y) | isnan(x), x, y); };

template <Index Vectors>
RIDGEKIT_INLINE inline void execute(const Instruction& instruction, const Spectra& spectra, Index lane,
                                    const Step<Vectors>& step) {
  const auto source = [&](auto read) {
    step.fill([&](Index j, Index v) { return Vec(read(LaneSpectra{spectra, lane + v * kLanes}, j)); });
  };
  using S = const LaneSpectra&;
  const auto known_sum = [&](Index which, auto term) {
    if (spectra.sums) return source([&](S s, Index) { return s.at(spectra.sums, which); });
    step.total([&](Index j, Index v) { return term(LaneSpectra{spectra, lane + v * kLanes}, j); });
  };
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
    case Op::search: return;
    case Op::trace: return known_sum(0, [](S s, Index j) { return s.lam(j); });
    case Op::ols_squares: return known_sum(1, [](S s, Index j) { return squared(s.alpha(j)); });
    case Op::explained: return known_sum(2, [](S s, Index j) { return s.explained(j); });
    case Op::spread: return step.unary([](Vec x) { return x; });
    case Op::negate: return step.unary([](Vec x) { return -x; });
    case Op::sqrt: return step.unary([](Vec x) { return sqrt(x); });
    case Op::abs: return step.unary([](Vec x) { return abs(x); });
    case Op::log: return step.unary([](Vec x) { return logarithm(x); });
    case Op::exp: return step.unary([](Vec x) { return exponential(x); });
    case Op::add: return step.binary([](Vec x, Vec y) { return x + y; });
    case Op::subtract: return step.binary([](Vec x, Vec y) { return x - y; });
    case Op::multiply: return step.binary([](Vec x, Vec y) { return x * y; });
    case Op::divide: return step.binary([](Vec x, Vec y) { return x / y; });
    case Op::power: return step.power();
    case Op::raise:
      return step.binary(
          [](Vec x, Vec y) { return exponential(select((x == 0.0) | (y == 0.0), Vec(0.0), x * y)); });
    case Op::minimum: return step.binary(kSmaller);
    case Op::maximum: return step.binary(kLarger);
    case Op::less: return step.binary([](Vec x, Vec y) { return truth_value(x < y, x, y); });
    case Op::at_most: return step.binary([](Vec x, Vec y) { return truth_value(x <= y, x, y); });
    case Op::equal: return step.binary([](Vec x, Vec y) { return truth_value(x == y, x, y); });
    case Op::when: return step.binary([](Vec x, Vec y) { return select((x == 0.0) | isnan(x), x, y); });
    case Op::unless: return step.binary([](Vec x, Vec y) { return select(x == 0.0, y, Vec(0.0)); });
    case Op::prod: return step.reduce([](Vec x, Vec y) { return x * y; });
    case Op::sum: return step.reduce([](Vec x, Vec y) { return x + y; });
    case Op::dot: return step.total([&](Index j, Index v) { return step.a(j, v) * step.b(j, v); });
    case Op::min: return step.reduce(kSmaller);
    case Op::max: return step.reduce(kLarger);
    case Op::gmean: return step.geometric_mean();
    case Op::sort: return step.sort();
    case Op::quantile: return step.fill([&](Index, Index v) { return step.quantile(v); });
    case Op::pick: return step.fill([&](Index, Index v) { return step.pick(v); });
  }
}

template <Index Vectors>
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE void run_strip(const Instruction* program, Index length,
                                                  const Spectra& shared, Index lane, double* registers,
                                                  Index scalars) {
  const Spectra spectra = shared;  // a copy, which the stores cannot change
  const Index rank = spectra.rank, width = spectra.width;
  // Indexed by is_vector.
  double* const files[] = {registers + lane, registers + scalars * width + lane};
  const Index sizes[] = {width, rank * width}, steps[] = {0, width};
  const auto operand = [&](Register held) {
    return Operand{files[held.is_vector] + held.slot * sizes[held.is_vector], steps[held.is_vector]};
  };
  for (const Instruction* next = program; next != program + length; ++next) {
    execute<Vectors>(*next, spectra, lane, {rank, operand(next->result), operand(next->a), operand(next->b)});
  }
}

void run(const Instruction* program, Index length, const Spectra& spectra, double* registers, Index scalars) {
  constexpr Index kVectors = 8;  // decoding an instruction costs as much as running it on about as many
  Index lane = 0;
  for (; lane + kVectors * kLanes <= spectra.width; lane += kVectors * kLanes)
    run_strip<kVectors>(program, length, spectra, lane, registers, scalars);
  for (; lane < spectra.width; lane += kLanes)
    run_strip<1>(program, length, spectra, lane, registers, scalars);
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
