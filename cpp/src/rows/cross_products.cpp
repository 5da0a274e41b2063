// Each block of rows is read into cache, shifted and weighted, and multiplied by itself. X is never copied
// whole.
#include "rows/cross_products.hpp"

#include "linalg/dense.hpp"
#include "rows/checks.hpp"
#include "rows/sparse_rows.hpp"
#include "rows/sparse_sums.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// Up to this many targets, their squares come more cheaply as further rows of the product.
constexpr Index kFewTargets = 4;
// Each thread sums its own rows while its sums have at most this many entries. Beyond that the threads
// share one sum, and split each product.
constexpr Index kPrivateEntries = 1 << 20;
constexpr Index kSharedBlockRows = 4 * kPackedDepth;

// How many columns lie past the last whole SIMD vector, if they would leave theirs mostly empty. Their
// products are computed as the last rows of the sums instead, and mirrored.
Index ragged_columns(Index columns) {
  return columns > kPadding && columns % kPadding <= kPadding / 2 ? columns % kPadding : 0;
}

CrossProducts sum_part(const Data& data, Origin origin, Index size, int part, int parts) {
  const Index p = data.x.columns, m = data.y.columns, columns = block_columns(data);
  CrossProducts result{Matrix::uninitialized(m <= kFewTargets ? columns : p + 1, columns), Vector(p + m, 0.0),
                       p};
  Matrix& sums = result.sums;
  Matrix block = Matrix::uninitialized(std::min(size, data.size()), columns);
  const Index stride = block.stride();
  const Index ragged = m <= kFewTargets ? ragged_columns(columns) : 0, corner = columns - ragged;
  Update update = Update::assign;
  for_blocks(data.size(), size, part, parts, [&](Index first, Index count) {
    result.count += reduce_parts(
        size == kSharedBlockRows ? threads_for(32.0 * static_cast<double>(count * columns)) : 1,
        [&](int reader, int readers) {
          const Index from = count * reader / readers, to = count * (reader + 1) / readers;
          return read_rows(data, selection(data, first + from, to - from), Ones::after_x, origin, block[from],
                           stride);
        },
        [](WeightCount& sum, WeightCount more) { sum += more; });
    Product product{sums.rows() - ragged, corner,     count,  columns_of(block),
                    rows_of(block),       into(sums), update, true};
    fetch_ahead(data, first + count, std::min(size, data.size() - first - count), product);
    multiply(product);
    if (ragged > 0) {
      multiply({ragged,
                columns,
                count,
                {block[0] + corner, 1, stride},
                rows_of(block),
                into(sums, corner),
                update});
    }
    update = Update::add;
    if (m > kFewTargets)
      linalg_kernels().add_squares(block[0], count, p + 1, m, stride, result.squares.data() + p);
  });
  for (Index j = corner; j < columns; ++j) {
    for (Index i = 0; i < corner; ++i) sums[i][j] = sums[j][i];
  }
  for (Index j = 0; j < p; ++j) result.squares[j] = sums[j][j];
  for (Index j = p + 1; j < sums.rows(); ++j) result.squares[j - 1] = sums[j][j];
  return result;
}

}  // namespace

void merge(CrossProducts& sum, const CrossProducts& more) {
  add(sum.sums, more.sums, true);
  for (Index j = 0; j < std::ssize(sum.squares); ++j) sum.squares[j] += more.squares[j];
  sum.count += more.count;
}

CrossProducts cross_products(const Data& data, Origin origin) {
  if (is_mostly_zeros(data.x) && !origin.level_means) return sparse_cross_products(data, origin.shift);
  const Index columns = block_columns(data), entries = (data.x.columns + 1) * columns;
  const bool shared = entries > kPrivateEntries;
  const double operations =
      static_cast<double>(data.size()) * static_cast<double>(entries + 32 * padded(columns));
  const Index size = shared ? kSharedBlockRows : block_rows(columns);
  const int parts =
      shared ? 1 : static_cast<int>(std::min<Index>(threads_for(operations), ceil_divide(data.size(), size)));
  CrossProducts products = reduce_parts(
      parts, [&](int part, int count) { return sum_part(data, origin, size, part, count); }, merge);
  if (products.count.negative || !(products.weight() < kInfinity)) refuse_values(data);
  return products;
}

}  // namespace ridgekit
