// From the rows of a small problem to its normal equations, in registers. The number of predictors is known
// at compile time. The parts are those of reduce/gram.cpp, and any data that need care are left to that.
#pragma once

#include <cstring>

#include "reduce/simd/standardize.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// Values that lie together, read a whole vector at a time. A vector that would pass their end comes from a
// copy.
class Overreadable {
 public:
  Overreadable(const double* values, Index count) : values_(values), last_(count - kLanes) {
    store(tail_, load(values + last_));
    store(tail_ + kLanes, 0.0);
  }

  Vec from(Index i) const { return load(i <= last_ ? values_ + i : tail_ + (i - last_)); }

 private:
  const double* values_;
  Index last_;
  double tail_[2 * kLanes];
};

struct NextLane {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t size) { return (lane + 1) % size; }
};

// Lane l gets lane l + `places`, cyclically. The compiler shares the steps between calls.
inline Vec rotated(Vec values, Index places) {
  unrolled<kLanes>([&](Index step) {
    if (step < places) values = swizzle(values, xsimd::make_batch_constant<std::uint64_t, NextLane>());
  });
  return values;
}

// The sums are about the mean of a few rows, as in typical_row(). A row's vector times a rotated one gives a
// whole diagonal of the products, and by symmetry half the diagonals hold them all. In a row's last vector,
// the lanes past P hold values from the next rows, and are ignored.
template <Index P>
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE double small_gram_of(const SmallRows& rows, const SmallGram& shared_out) {
  const SmallGram out = shared_out;  // a copy, which the stores cannot change
  constexpr Index kSampleRows = kPadding, kVectors = ceil_divide(P, kLanes);
  constexpr Index kY = kVectors;  // y's figures follow X's, alike in all lanes
  const auto lanes_of = [](Index v) { return v < kY ? least(P - v * kLanes, kLanes) : 1; };
  // Visits vector v against each later vector w rotated by r, and against itself.
  const auto each_diagonal = [&](auto visit) {
    unrolled<kVectors>([&](Index w) {
      unrolled<kVectors>([&](Index v) {
        unrolled<kLanes>([&](Index r) {
          if (v < w || (v == w && r <= kLanes / 2 && r < lanes_of(v))) visit(v, w, r);
        });
      });
    });
  };
  const Index n = rows.rows;
  const double *const x = rows.x, *const y = rows.y;
  const double weight = static_cast<double>(n), share = rows.intercept ? 1 / weight : 0;
  const Overreadable padded_x(x, n * P);
  const auto part = [&](Index i, Index v) {
    return v == kY                 ? Vec(y[i])
           : lanes_of(v) == kLanes ? load(x + i * P + v * kLanes)
                                   : padded_x.from(i * P + v * kLanes);
  };

  Vec shift[kY + 1], total[kY + 1] = {}, with_y[kY + 1] = {}, products[kVectors][kVectors][kLanes] = {};
  unrolled<kY + 1>([&](Index v) {
    const Vec sample = sum_over(kSampleRows, [&](Index i) { return part(i * (n / kSampleRows), v); });
    shift[v] = rows.intercept ? sample * (1.0 / kSampleRows) : Vec(0.0);
  });
  for (Index i = 0; i < n; ++i) {
    Vec row[kY + 1];
    unrolled<kY + 1>([&](Index v) { total[v] += row[v] = part(i, v) - shift[v]; });
    unrolled<kY + 1>([&](Index v) { with_y[v] = fma(row[kY], row[v], with_y[v]); });
    each_diagonal([&](Index v, Index w, Index r) {
      products[v][w][r] = fma(row[v], rotated(row[w], r), products[v][w][r]);
    });
  }

  Vec cancelled = 1.0, inverse[kY + 1];
  unrolled<kY + 1>([&](Index v) {
    const Vec raw = v < kY ? products[v][v][0] : with_y[kY];
    const CentredColumn<Vec> column = centre_sums(shift[v], total[v], raw, Vec(share));
    const Vec norm = sqrt(column.squares), inverse_squares = 1.0 / column.squares;
    const Vec shrunk = select(is_ordinary(column, raw, Vec(weight)), raw * inverse_squares, Vec(kInfinity));
    cancelled = select(lane_numbers() < static_cast<double>(lanes_of(v)), max(cancelled, shrunk), cancelled);
    inverse[v] = v < kY ? norm * inverse_squares : Vec(1.0);  // y keeps its units
    const auto keep = [&](double* to, Vec values) {
      std::memcpy(to + least(v * kLanes, P), &values, lanes_of(v) * sizeof(double));
    };
    keep(out.centre, column.centre), keep(out.remainder, column.remainder), keep(out.norm, norm);
  });

  unrolled<kVectors>([&](Index v) {
    double right[kLanes];
    store(right, correlation_of(with_y[v], total[v] * share, inverse[v], total[kY], inverse[kY]));
    for (Index l = 0, i = v * kLanes; l < lanes_of(v); ++l, ++i) {
      store_alone(out.right + i * kPadding, right[l]);
      store_alone(out.system + i * kPadding, 0.0);
      out.system[i * kPadding + i] = 1;
    }
  });
  each_diagonal([&](Index v, Index w, Index r) {
    const Vec found = correlation_of(products[v][w][r], total[v] * share, inverse[v], rotated(total[w], r),
                                     rotated(inverse[w], r));
    double diagonal[kLanes];
    store(diagonal, select(abs(found) >= kNoCorrelation, found, Vec(0.0)));
    unrolled<kLanes>([&](Index l) {
      const Index i = v * kLanes + l, j = w * kLanes + (l + r) % kLanes;
      if (i != j && most(i, j) < P) out.system[least(i, j) * kPadding + most(i, j)] = diagonal[l];
    });
  });
  return reduce_max(cancelled);
}

double small_gram(const SmallRows& rows, const SmallGram& out) {
  return at_fixed_order(rows.predictors, [&]<Index P>() { return small_gram_of<P>(rows, out); });
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
