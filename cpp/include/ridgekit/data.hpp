// Views of the caller's memory. Nothing is copied to get in, nothing is written through them, and
// the memory need only outlive the call.
#pragma once

#include <cstdint>
#include <span>

#include "ridgekit/matrix.hpp"

namespace ridgekit {

// Element types, in native byte order. Arithmetic is in double for all of them.
enum class Type : std::uint8_t { f64, f32, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

struct Column {
  const void* data = nullptr;
  Index stride = sizeof(double);  // bytes
  Type type = Type::f64;
};

// Compressed sparse rows (CSR), with each row's columns ascending and distinct. A SparseMatrix makes them.
struct CompressedRows {
  const Index* starts = nullptr;  // of each row's entries, and then their end
  const std::int32_t* columns = nullptr;
  const double* values = nullptr;  // none means that all are 1
  bool has_tiny_values = true;     // whose squares might underflow
  Index width = 0;                 // all columns are below this
};

// A strided array; or a buffer per column, as a data frame has; or, for X alone, a sparse matrix.
struct Table {
  const void* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = 0;  // bytes; may be negative or zero
  Index column_stride = 0;
  Type type = Type::f64;
  const Column* separate = nullptr;
  const CompressedRows* sparse = nullptr;
  Index first_column = 0;  // of `sparse`, in the table

  static Table row_major(const double* data, Index rows, Index columns) {
    return {data, rows, columns, columns * Index{sizeof(double)}, sizeof(double)};
  }
  static Table column_major(const double* data, Index rows, Index columns) {
    return {data, rows, columns, sizeof(double), rows * Index{sizeof(double)}};
  }
  static Table vector(const double* data, Index rows) { return row_major(data, rows, 1); }
  static Table of_columns(std::span<const Column> columns, Index rows) {
    return {.rows = rows, .columns = std::ssize(columns), .separate = columns.data()};
  }
};

// Rows first, first + step, ... of a table, or the rows that those entries of `list` name.
struct Selection {
  const Index* list = nullptr;
  Index first = 0;
  Index count = -1;  // all that the table has from `first` on; a list needs a count
  Index step = 1;

  static Selection of(std::span<const Index> rows) { return {rows.data(), 0, std::ssize(rows)}; }
  Index operator[](Index i) const { return list ? list[first + i * step] : first + i * step; }
};

// A fixed effect to absorb: an unpenalised intercept for each level, at no cost in columns.
struct Levels {
  Table codes = {};  // each row's level, from 0
  Index count = 0;   // 0 for none
};

struct Data {
  Table x;
  Table y = {};        // a column per target
  Table weights = {};  // precisions; none means all 1, and a row of weight 0 is absent
  Selection rows = {};
  Levels levels = {};  // for fit, fit_blocks, path and compare

  Index size() const {
    if (rows.count >= 0) return rows.count;
    const Index ahead = rows.step > 0 ? x.rows - rows.first : rows.first + 1;
    if (rows.step == 1) return std::max<Index>(ahead, 0);
    return rows.step == 0 || ahead <= 0 ? 0 : (ahead - 1) / (rows.step > 0 ? rows.step : -rows.step) + 1;
  }
  bool weighted() const { return weights.columns > 0; }
  Data slice(Index first, Index count) const {
    return {x, y, weights, {rows.list, rows.first + first * rows.step, count, rows.step}, levels};
  }
};

}  // namespace ridgekit
