#include "rows/checks.hpp"

#include <climits>
#include <cmath>

#include "linalg/dense.hpp"
#include "ridgekit/spectrum.hpp"
#include "rows/sparse_rows.hpp"
#include "rows/sparse_sums.hpp"
#include "runtime/threads.hpp"
#include "tolerances.hpp"

namespace ridgekit {
namespace {

// Whether a column has only zeros, in the rows of positive weight.
bool is_zero(const Data& data, const Table& column) {
  // A sparse X may have many empty columns, and each would cost a pass.
  if (column.sparse && !column.sparse->has_tiny_values) return true;
  constexpr Index kBlock = 256;
  double values[kBlock];
  bool zero = true;
  for_blocks(data.size(), kBlock, 0, 1, [&](Index first, Index count) {
    linalg_kernels().load(column, selection(data, first, count), nullptr, values, 1);
    for (Index i = 0; i < count; ++i) zero &= values[i] == 0 || weight_of(data, data.rows[first + i]) == 0;
  });
  return zero;
}

Vector dense_squares(const Data& data) {
  const Index columns = block_columns(data);
  Matrix block = Matrix::uninitialized(std::clamp<Index>(4096 / columns, 8, 256), columns);
  Vector squares(columns, 0.0);
  for_blocks(data.size(), block.rows(), 0, 1, [&](Index first, Index count) {
    read_rows(data, selection(data, first, count), Ones::after_x, nullptr, block[0], block.stride());
    linalg_kernels().add_squares(block[0], count, 0, columns, block.stride(), squares.data());
  });
  return squares;
}

void check_selection(const Data& data) {
  const Selection& rows = data.rows;
  if (rows.list) return require(rows.count >= 0, "a selection with a list of rows needs its count");
  const Index size = data.size();
  if (size == 0) return;
  for (const Index row : {rows[0], rows[size - 1]})
    require(row >= 0 && row < data.x.rows, "the selection names row ", row, ", but there are ", data.x.rows,
            " rows");
}

}  // namespace

void check_tables(const Data& data) {
  const Index rows = data.x.rows, p = data.x.columns;
  require(p > 0, "X has no columns");
  require(rows >= 0 && data.y.columns >= 0, "a table has a negative size");
  require(data.y.columns == 0 || data.y.rows == rows, "X has ", rows, " rows but y has ", data.y.rows);
  require(!data.weighted() || (data.weights.rows == rows && data.weights.columns == 1), "X has ", rows,
          " rows, so weights must be one column of that length, got ", data.weights.rows, " × ",
          data.weights.columns);
  require(!data.y.sparse && !data.weights.sparse, "only X may be sparse");
  check_selection(data);
}

bool can_reduce(const Data& data) {
  const Index size = data.size(), p = data.x.columns;
  const bool is_held_whole = size <= p && !is_mostly_zeros(data.x);
  return std::min(size, p) <= kMaxOrder && p <= INT_MAX &&
         !(is_held_whole && size * (p + 2 * kPadding) > INT_MAX);
}

void check_shapes(const Data& data) {
  check_tables(data);
  const Index size = data.size(), p = data.x.columns;
  if (size == 0) fail(Status::too_few_rows, "there are no rows to fit");
  if (!can_reduce(data)) {
    fail(Status::too_large, "a problem of ", size, " rows and ", p,
         " columns is too large for LAPACK's 32-bit integers: rows or columns must be at most ", kMaxOrder,
         ", and wide data may hold at most ", INT_MAX, " values");
  }
}

void refuse_values(const Data& data) {
  const Index p = data.x.columns, size = data.size();
  Vector values(p + data.y.columns);
  for (Index i = 0; i < size; ++i) {
    if (i % 1024 == 1023) checkpoint();
    const Index row = data.rows[i];
    if (weight_of(data, row) == 0) continue;
    const auto check = [=](const char* role, Index column, double value) {
      if (!std::isfinite(value)) throw BadValue(role, row, column, value);
    };
    const auto check_row = [&](const char* role, const Table& table) {
      if (table.sparse) return for_entries(table, row, [&](Index j, double value) { check(role, j, value); });
      linalg_kernels().load(table, {.first = row, .count = 1}, nullptr, values.data(), 0);
      for (Index j = 0; j < table.columns; ++j) check(role, j, values[j]);
    };
    check_row("X", data.x);
    check_row("y", data.y);
  }
  fail(Status::out_of_range, "the values are too large: their weighted squares must sum to less than ",
       kLargestSum, "; rescale them");
}

void check_values(const Data& data) {
  const Vector squares = data.x.sparse ? sparse_sums(data, false).squares : dense_squares(data);
  if (!std::ranges::all_of(squares, [](double sum) { return sum < kLargestSum; })) refuse_values(data);
}

void check_range(const Data& data, Index j, double squares, double origin) {
  if (!(squares < kLargestSum && square(origin) < kLargestSum)) refuse_values(data);
  if (squares >= kSmallestSum || square(kConstantShare * origin) >= kSmallestSum) return;
  const Index p = data.x.columns;
  if (is_zero(data, j < p ? some_columns(data.x, j) : some_columns(data.y, j - p))) return;
  fail(Status::out_of_range, "the values in column ", j < p ? j : j - p, " of ", j < p ? "X" : "y",
       " are too small: their weighted squares must sum to more than ", kSmallestSum, "; rescale them");
}

}  // namespace ridgekit
