#include "rows/compressed.hpp"

#include <numeric>

#include "rows/sparse_rows.hpp"
#include "tolerances.hpp"

namespace ridgekit {
namespace {

void add_scaled(double factor, const double* from, Index count, double* to) {
  for (Index i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace

bool has_tiny_values(std::span<const double> values) {
  return std::ranges::any_of(values,
                             [](double value) { return square(square(value)) < kSmallestSum && value != 0; });
}

Buffer<Index> entries_per_column(const CompressedRows& x, const Selection& rows) {
  Buffer<Index> counts(x.width, 0);
  for (Index i = 0; i < rows.count; ++i) {
    const Index row = rows[i];
    for (const std::int32_t column : std::span(x.columns + x.starts[row], x.columns + x.starts[row + 1]))
      ++counts[column];
  }
  return counts;
}

CompressedMatrix transpose(const CompressedRows& x, const Selection& rows, std::span<const Index> columns,
                           const Buffer<Index>& counts) {
  const Index lines = std::ssize(columns);
  CompressedMatrix result{rows.count, Buffer<Index>(lines + 1)};
  Buffer<Index> next(x.width, -1);  // where a column's next entry goes, if it is wanted
  Index entries = result.starts[0] = 0;
  for (Index line = 0; line < lines; result.starts[++line] = entries)
    next[columns[line]] = std::exchange(entries, entries + counts[columns[line]]);
  result.columns.resize(entries);
  result.values.resize(x.values ? entries : 0);
  for (Index i = 0; i < rows.count; ++i) {
    if (i % 65536 == 65535) checkpoint();
    for (Index entry = x.starts[rows[i]], end = x.starts[rows[i] + 1]; entry < end; ++entry) {
      Index& place = next[x.columns[entry]];
      if (place < 0) continue;
      if (x.values) result.values[place] = x.values[entry];
      result.columns[place++] = static_cast<std::int32_t>(i);
    }
  }
  return result;
}

CompressedMatrix transpose(const CompressedRows& x, Index rows) {
  Buffer<Index> all(x.width);
  std::iota(all.begin(), all.end(), 0);
  return transpose(x, {.count = rows}, all, entries_per_column(x, {.count = rows}));
}

Matrix cross_products(const CompressedMatrix& a, const Vector& weights) {
  const auto sum_part = [&](int part, int parts) {
    Matrix sums(a.width, a.width);
    for_blocks(a.rows(), 128, part, parts, [&](Index from, Index count) {
      for (Index i = from; i < from + count; ++i) {
        for (Index first = a.starts[i], end = a.starts[i + 1]; first < end; ++first) {
          double *const row = sums[a.columns[first]], factor = weights[i] * a.value(first);
          for (Index entry = first; entry < end; ++entry) row[a.columns[entry]] += factor * a.value(entry);
        }
      }
    });
    return sums;
  };
  const Index per_row = a.starts.back() / (a.rows() + 1);
  return reduce_parts(parts_for(a.starts.back() * per_row / 2, a.width * a.width), sum_part,
                      [](Matrix& sum, const Matrix& more) { add(sum, more, true); });
}

Matrix product(const CompressedMatrix& a, const Matrix& b, Index first, Index count) {
  constexpr Index kRows = 512;
  Matrix result = Matrix::uninitialized(count, b.columns());
  const double operations =
      8 * static_cast<double>((a.starts[first + count] - a.starts[first]) * b.columns());
  parallel_blocks(count, kRows, threads_for(operations), [&](Index from, Index size) {
    for (Index i = from; i < from + size; ++i) {
      std::fill_n(result[i], result.stride(), 0.0);
      for (Index entry = a.starts[first + i]; entry < a.starts[first + i + 1]; ++entry)
        add_scaled(a.value(entry), b[a.columns[entry]], b.columns(), result[i]);
    }
  });
  return result;
}

Matrix transposed_product(const CompressedMatrix& a, const Matrix& b) {
  Matrix result(a.width, b.columns());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index entry = a.starts[i]; entry < a.starts[i + 1]; ++entry)
      add_scaled(a.value(entry), b[i], b.columns(), result[a.columns[entry]]);
  }
  return result;
}

void check_dense_size(Index rows, Index columns, const char* cause) {
  constexpr Index kMostCells = 250'000'000;  // 2 GB
  if (rows * columns > kMostCells)
    fail(Status::too_large, cause, " a dense matrix of ", rows, " × ", columns,
         " for this sparse X, past the limit of ", kMostCells, " cells");
}

}  // namespace ridgekit
