// Reading the caller's rows, and finding what is wrong with them.
#pragma once

#include <algorithm>

#include "kernels/kernels.hpp"

namespace ridgekit {

// Where X and the column of ones go in a block. y follows both.
struct Layout {
  Index x, one;

  static Layout ones_last(const Data& data) { return {0, data.x.columns}; }
  static Layout ones_first() { return {1, 0}; }
};

inline Index block_columns(const Data& data) { return data.x.columns + 1 + data.y.columns; }

inline Selection selection(const Data& data, Index first, Index count) {
  return {data.rows.list, data.rows.first + first * data.rows.step, count, data.rows.step};
}

inline void operator+=(WeightCount& sum, const WeightCount& more) {
  sum.positive += more.positive;
  sum.negative |= more.negative;
}

Table single_column(const Table& table, Index j);

// Writes √w · [X − shift, 1, y − shift] for the rows. `shift` holds X's values, then y's.
WeightCount read_rows(const Data& data, const Selection& rows, Layout layout, const double* shift,
                      double* out, Index stride);

// Lets a product fetch rows of X ahead, if they lie in one stretch of memory.
inline void fetch_ahead(const Data& data, Index first, Index count, Product& product) {
  const Table& x = data.x;
  if (x.separate || data.rows.list || data.rows.step != 1 || x.column_stride > x.row_stride || count <= 0)
    return;
  product.upcoming = static_cast<const char*>(x.data) + (data.rows.first + first) * x.row_stride;
  product.upcoming_bytes = count * std::min(x.row_stride, x.columns * x.column_stride);
}

// A cheap stand-in for the means: that of a few rows, read into `sample`, which has kSampleRows + 1 rows.
inline constexpr Index kSampleRows = 8;
void typical_row(const Data& data, double* sample, Index stride, double* shift);
Vector typical_row(const Data& data);

// Refuses tables that do not match; check_shapes() also those that are empty or past the limits.
void check_tables(const Data& data);
void check_shapes(const Data& data);

// For sums that came out non-finite or huge: throws BadValue for the first bad value, if there is one.
[[noreturn]] void refuse_values(const Data& data);

// Refuses column j of [X, y] unless its sum of squares about `origin` can be trusted.
void check_range(const Data& data, Index j, double squares, double origin);

// The rows of positive weight, by their number in the table.
struct WeightedRows {
  Buffer<Index> rows;
  Vector weights;
  Buffer<Index> original;  // after merge_repeats(), the place in `rows` of each row that was present
};
WeightedRows present_rows(const Data& data);

// Merges rows that are alike in X and y, adding their weights. Gives up, and returns false, if
// none repeats or more than `most` are distinct.
bool merge_repeats(const Data& data, Index most, WeightedRows& distinct);

// A stable counting sort of rows by their codes. Returns where each code's rows start, and the end.
Buffer<Index> sort_by_code(Buffer<Index>& rows, std::span<const Index> codes, Index count);

}  // namespace ridgekit
