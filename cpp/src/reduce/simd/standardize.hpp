// From cross-products to correlations, for one matrix or for one per lane.
#pragma once

#include "linalg/simd/shapes.hpp"
#include "reduce/kernels.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// rᵢⱼ = (Σwxᵢxⱼ − ΣwxᵢΣwxⱼ / Σw) / √(SᵢSⱼ), from column i's Σwx / Σw and 1 / √S, and column j's Σwx and 1 /
// √S.
inline Vec correlation_of(Vec products, Vec offset, Vec scale, Vec total, Vec factor) {
  return fnma(offset, total, products) * scale * factor;
}

// `out` may be the sums themselves. Whatever lies beside the
// entries that are wanted is masked, since it may be NaN.
template <class Shape>
void standardize(const System<const double>& shared_sums, const Standardizing& columns, Index first,
                 Index count, const System<double>& shared_out) {
  constexpr Index kSize = Shape::kEntrySize;
  const System<const double> sums = shared_sums;  // copies, which the stores below cannot be taken to change
  const System<double> out = shared_out;
  const double *const total = columns.total, *const inverse = columns.inverse;
  const Index start = Shape::padded(sums.order);
  const Vec share = Shape::entry(columns.share);
  for (Index i = first; i < first + count; ++i) {
    const Vec offset = Shape::entry(total + i * kSize) * share, scale = Shape::entry(inverse + i * kSize);
    const auto standardized = [&](Vec products, Index j) {
      const Vec factor = load(inverse + j * kSize);
      return select(factor > 0.0, correlation_of(products, offset, scale, load(total + j * kSize), factor),
                    Vec(0.0));
    };
    for (Index j = Shape::row_start(i); j < start; j += Shape::kColumnsPerVector) {
      const Vec correlation =
          standardized(load(sums.matrix.data + (i * sums.matrix.row_step + j) * kSize), j);
      const Mask kept =
          (Shape::columns_from(j) > static_cast<double>(i)) & (abs(correlation) >= kNoCorrelation);
      store(out.matrix.data + (i * out.matrix.row_step + j) * kSize,
            select(kept, correlation, Shape::in_column(i, j, 1.0, 0.0)));
    }
    for (Index t = 0; t < Shape::padded(sums.targets); t += Shape::kColumnsPerVector) {
      store(out.right.data + (i * out.right.row_step + t) * kSize,
            standardized(load(sums.right.data + (i * sums.right.row_step + t) * kSize), start + t));
    }
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
