// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011) and exact samplers on top of it. A value
// depends only on the key, the stream, the replication and its place in it, never on the lane.
#pragma once

#include "runtime/simd/elementary.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Each lane holds a 32-bit word in its low half. The high half is junk, which nothing reads.
Words multiply_words(Words x, Words y) {
#if XSIMD_WITH_AVX512F
  return _mm512_mul_epu32(x, y);
#elif XSIMD_WITH_AVX2
  return _mm256_mul_epu32(x, y);
#elif XSIMD_WITH_SSE2
  return _mm_mul_epu32(x, y);
#elif XSIMD_WITH_NEON64
  return vmull_u32(vmovn_u64(x), vmovn_u64(y));
#else
  return (x & Words(0xFFFFFFFF)) * (y & Words(0xFFFFFFFF));
#endif
}

Words exclusive_or(Words x, Words y, Words z) {
#if XSIMD_WITH_AVX512F
  return _mm512_ternarylogic_epi64(x, y, z, 0x96);
#else
  return x ^ y ^ z;
#endif
}

struct Block {
  Words word[4];
};

// Several blocks at once, so that the multiplications overlap.
template <int Count>
RIDGEKIT_INLINE inline void scramble(Block (&blocks)[Count], std::uint64_t key) {
  Words low(key & 0xFFFFFFFF), high(key >> 32);
  RIDGEKIT_UNROLL(10)
  for (int round = 0; round < 10; ++round) {
    RIDGEKIT_UNROLL(4)
    for (auto& [word] : blocks) {
      const Words first = multiply_words(word[0], Words(0xD2511F53));
      const Words second = multiply_words(word[2], Words(0xCD9E8D57));
      word[0] = exclusive_or(second >> 32, word[1], low);
      word[1] = second;
      word[2] = exclusive_or(first >> 32, word[3], high);
      word[3] = first;
    }
    low += Words(0x9E3779B9);
    high += Words(0xBB67AE85);
  }
}

void philox(std::uint64_t key, const std::uint32_t counter[4], std::uint32_t out[4]) {
  Block blocks[] = {{{Words(counter[0]), Words(counter[1]), Words(counter[2]), Words(counter[3])}}};
  scramble(blocks, key);
  for (int i = 0; i < 4; ++i) out[i] = static_cast<std::uint32_t>(blocks[0].word[i].get(0));
}

// 52 random bits, strictly between 0 and 1.
Vec uniform(Words high, Words low) {
  const Words fraction = ((high << 32) | (low & Words(0xFFFFFFFF))) >> 12;
  return xsimd::bitwise_cast<double>(fraction | Words(0x3FF0000000000000)) - (1 - 0x1p-53);
}

// Two uniforms per lane for a run of vectors. Each stage of a sampler is then a short loop of
// its own, which the processor overlaps far better than one long chain.
constexpr Index kRun = 8;

struct Uniforms {
  Vec u[kRun], v[kRun];
};

// `Count` vectors, from `first` on.
template <int Count>
RIDGEKIT_INLINE inline void draw_group(const Draws& draws, Index lane, Index draw, Index first,
                                       Uniforms& out) {
  static constexpr std::uint64_t kOffsets[kPadding] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Words start = Words::load_unaligned(kOffsets) + Words(draws.first + static_cast<std::uint64_t>(lane));
  Block blocks[Count];
  unrolled<Count>([&](Index i) {
    const Words replication = start + Words(static_cast<std::uint64_t>((first + i) * kLanes));
    blocks[i] = {
        {replication, replication >> 32, Words(static_cast<std::uint64_t>(draw)), Words(draws.stream)}};
  });
  scramble(blocks, draws.key);
  unrolled<Count>([&](Index i) {
    out.u[first + i] = uniform(blocks[i].word[0], blocks[i].word[1]);
    out.v[first + i] = uniform(blocks[i].word[2], blocks[i].word[3]);
  });
}

void draw_uniforms(const Draws draws, Index lane, Index draw, Index count, Uniforms& out) {
  constexpr int kGroup = 4;  // enough to hide most of a round's latency; more spill their registers
  Index first = 0;
  for (; first + kGroup <= count; first += kGroup) draw_group<kGroup>(draws, lane, draw, first, out);
  for (; first < count; ++first) draw_group<1>(draws, lane, draw, first, out);
}

struct Pair {
  Vec first, second;
};

// A uniform point on the unit circle: Taylor series at a quarter of the angle, doubled twice.
RIDGEKIT_INLINE inline Pair on_circle(Vec uniform) {
  static constexpr double kSine[] = {-1. / 1307674368000, 1. / 6227020800, -1. / 39916800, 1. / 362880,
                                     -1. / 5040,          1. / 120,        -1. / 6,        1};
  static constexpr double kCosine[] = {1. / 20922789888000,
                                       -1. / 87178291200,
                                       1. / 479001600,
                                       -1. / 3628800,
                                       1. / 40320,
                                       -1. / 720,
                                       1. / 24,
                                       -1. / 2,
                                       1};
  const Vec angle = (uniform - 0.5) * 1.57079632679489661923, angle2 = angle * angle;
  const Vec sine = angle * polynomial(angle2, kSine), twice = sine + sine;
  const Vec half_sine = twice * polynomial(angle2, kCosine), half_cosine = fnma(twice, sine, Vec(1.0));
  return {fnma(half_sine + half_sine, half_sine, Vec(1.0)), (half_sine + half_sine) * half_cosine};
}

// Box and Muller. The logarithm's division and the root need the same unit, so each has a loop.
void to_normals(Uniforms& values, Index count, double* first, double* second) {
  for (Index i = 0; i < count; ++i) values.u[i] = -2.0 * positive_log(values.u[i]);
  for (Index i = 0; i < count; ++i) {
    const Vec radius = sqrt(values.u[i]);
    const auto [cosine, sine] = on_circle(values.v[i]);
    store(first + i * kLanes, radius * cosine);
    store(second + i * kLanes, radius * sine);
  }
}

// A run of up to kRun vectors of replications.
struct Run {
  const Draws& draws;
  Index lane, vectors;

  Uniforms uniforms(Index draw, std::uint32_t substream = 0) const {
    Uniforms values;
    const Draws part{draws.key, draws.stream + (substream << 8), draws.first, draws.width};
    draw_uniforms(part, lane, draw, vectors, values);
    return values;
  }
  Uniforms normals(Index draw) const {
    Uniforms values = uniforms(draw);
    to_normals(values, vectors, as_numbers(values.u), as_numbers(values.v));
    return values;
  }
  template <class Transform>
  Uniforms map(Uniforms values, Transform transform) const {
    for (Index i = 0; i < vectors; ++i)
      values.u[i] = transform(values.u[i]), values.v[i] = transform(values.v[i]);
    return values;
  }
};

// Marsaglia and Tsang (2000). A try needs one normal, which takes 26 bits of v for its angle; the
// other 26 decide acceptance.
void gamma(const Run& run, Index draw, double shape, Vec* out) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1. / 3, c = 1 / sqrt(9 * d);
  for (Index i = 0; i < run.vectors; ++i) out[i] = -1.0;
  bool pending = true;
  for (std::uint32_t round = 1; pending; ++round) {
    Uniforms values = run.uniforms(draw, round);
    for (Index i = 0; i < run.vectors; ++i) values.u[i] = -2.0 * positive_log(values.u[i]);
    for (Index i = 0; i < run.vectors; ++i) {
      const Vec scaled = values.v[i] * 0x1p26, whole = floor(scaled);
      values.u[i] = c * sqrt(values.u[i]) * on_circle((whole + 0.5) * 0x1p-26).first;
      values.v[i] = scaled - whole;
    }
    pending = false;
    for (Index i = 0; i < run.vectors; ++i) {
      const Vec w = values.u[i], u = values.v[i], root = 1.0 + w, w2 = w * w;
      // The log of the chance of acceptance is at least −3dw⁴ / (4 min(1, 1 + w)), which settles nearly all.
      Mask accepted = (1.0 - u) * min(root, Vec(1.0)) > 0.75 * d * w2 * w2;
      if (!all(accepted)) {
        accepted =
            accepted |
            ((root > 0.0) & (positive_log(u) < d * (3.0 * (positive_log(abs(root)) - w) + w2 * (1.5 - w))));
      }
      out[i] = select(accepted & (out[i] < 0.0), d * root * root * root, out[i]);
      pending |= any(out[i] < 0.0);
    }
  }
  if (shape >= 1) return;
  const Uniforms boost = run.uniforms(draw);
  for (Index i = 0; i < run.vectors; ++i) out[i] *= exponential(positive_log(boost.u[i]) / shape);
}

// Bailey's (1994) polar form, with the angle drawn directly. The two coordinates are dependent, so
// only one is used.
void student(const Run& run, Index draw, double dof, Vec* out) {
  Uniforms values = run.uniforms(draw);
  const double spread = dof > 2 ? dof - 2 : dof;
  for (Index i = 0; i < run.vectors; ++i) values.u[i] = positive_log(values.u[i]) * (-2 / dof);
  for (Index i = 0; i < run.vectors; ++i)
    values.u[i] = sqrt(spread * (dof < 100 ? exponential(values.u[i]) - 1.0 : expm1(values.u[i])));
  for (Index i = 0; i < run.vectors; ++i) out[i] = values.u[i] * on_circle(values.v[i]).first;
}

// Values 2 · pair and 2 · pair + 1 of each replication, for the laws that are not normal.
Uniforms draw_pair(Law law, const double parameters[2], const Run& run, Index pair) {
  Uniforms values;
  switch (law) {
    case Law::laplace:
      return run.map(run.uniforms(pair), [](Vec u) {
        return copysign(positive_log(2.0 * min(u, 1.0 - u)), u - 0.5) * sqrt(0.5);
      });
    case Law::t:
      student(run, 2 * pair, parameters[0], values.u);
      student(run, 2 * pair + 1, parameters[0], values.v);
      break;
    case Law::gamma: {
      const double shape = parameters[0], inverse_sd = 1 / sqrt(shape);
      if (shape == 1) return run.map(run.uniforms(pair), [](Vec u) { return -1.0 - positive_log(u); });
      gamma(run, 2 * pair, shape, values.u);
      gamma(run, 2 * pair + 1, shape, values.v);
      return run.map(values, [=](Vec x) { return (x - shape) * inverse_sd; });
    }
    default: {
      const double share = parameters[0], factor = parameters[1];
      const double usual = 1 / sqrt(1 - share + share * factor * factor);
      const Uniforms z = run.normals(pair);
      values = run.map(run.uniforms(pair, 1),
                       [=](Vec u) { return select(u < share, Vec(usual * factor), Vec(usual)); });
      for (Index i = 0; i < run.vectors; ++i) values.u[i] *= z.u[i], values.v[i] *= z.v[i];
    }
  }
  return values;
}

template <class Work>
void for_each_run(const Draws& draws, Work work) {
  for (Index lane = 0; lane < draws.width; lane += kRun * kLanes) {
    work(Run{draws, lane, least(kRun, (draws.width - lane) / kLanes)});
  }
}

void draw(Law law, const double parameters[2], const Draws& draws, Index count, double* out) {
  const Index width = draws.width;
  for_each_run(draws, [&](const Run& run) {
    for (Index row = 0; row < count; row += 2) {
      double* const to = out + row * width + run.lane;
      if (law == Law::normal) {
        Uniforms values = run.uniforms(row / 2);
        to_normals(values, run.vectors, to, row + 1 < count ? to + width : as_numbers(values.v));
        continue;
      }
      const Uniforms values = draw_pair(law, parameters, run, row / 2);
      const Index vectors = run.vectors;
      for (Index i = 0; i < vectors; ++i) store(to + i * kLanes, values.u[i]);
      for (Index i = 0; i < vectors && row + 1 < count; ++i) store(to + width + i * kLanes, values.v[i]);
    }
  });
}

// Selection sampling (Knuth's Algorithm 3.4.2S): a row is taken with the chance (still wanted) / (rows left).
void plant_outliers(const Draws& draws, Index count, Index wanted, double factor, double shift,
                    double* values) {
  for_each_run(draws, [&](const Run& run) {
    Vec missing[kRun];
    for (Vec& each : missing) each = static_cast<double>(wanted);
    const auto visit = [&](Index row, const Vec* uniforms) {
      for (Index i = 0; i < run.vectors; ++i) {
        double* const place = values + row * draws.width + run.lane + i * kLanes;
        const Mask taken = uniforms[i] * static_cast<double>(count - row) < missing[i];
        store(place, select(taken, fma(load(place), Vec(factor), Vec(shift)), load(place)));
        missing[i] = select(taken, missing[i] - 1.0, missing[i]);
      }
    };
    for (Index row = 0; row < count; row += 2) {
      const Uniforms pair = run.uniforms(row / 2);
      visit(row, pair.u);
      if (row + 1 < count) visit(row + 1, pair.v);
    }
  });
}

void draw_chi_square(double dof, const Draws& draws, double* out) {
  for_each_run(draws, [&](const Run& run) {
    Vec halves[kRun];
    gamma(run, 0, dof / 2, halves);
    for (Index i = 0; i < run.vectors; ++i) store(out + run.lane + i * kLanes, 2.0 * halves[i]);
  });
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
