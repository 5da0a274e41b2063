// A sparse matrix of the core's own, in compressed rows.
#pragma once

#include "ridgekit/data.hpp"

namespace ridgekit {

struct CompressedMatrix {
  Index rows() const { return std::ssize(starts) - 1; }
  CompressedRows view() const {
    return {starts.data(), columns.data(), values.empty() ? nullptr : values.data(), true, width};
  }
  double value(Index entry) const { return values.empty() ? 1 : values[entry]; }

  // Adds an entry to the row that is being written.
  void append(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() { starts.push_back(std::ssize(columns)); }

  double row_times(Index row, const double* vector) const {
    double sum = 0;
    for (Index entry = starts[row]; entry < starts[row + 1]; ++entry)
      sum += value(entry) * vector[columns[entry]];
    return sum;
  }

  // out += factor · row
  void add_row(Index row, double factor, double* out) const {
    for (Index entry = starts[row]; entry < starts[row + 1]; ++entry)
      out[columns[entry]] += factor * value(entry);
  }

  Index width = 0;
  Buffer<Index> starts = {0};
  Buffer<std::int32_t> columns = {};
  Vector values = {};  // none means that all are 1
};

// Whether the square of any might underflow.
bool has_tiny_values(std::span<const double> values);

// Over the chosen rows, which need their count.
Buffer<Index> entries_per_column(const CompressedRows& x, const Selection& rows);

// The transpose of those rows, by a counting sort. It has a row for each of `columns`, given `counts` from
// entries_per_column().
CompressedMatrix transpose(const CompressedRows& x, const Selection& rows, std::span<const Index> columns,
                           const Buffer<Index>& counts);

// Of all columns, and the first `rows` rows.
CompressedMatrix transpose(const CompressedRows& x, Index rows);

// The upper triangle of A' diag(weights) A, if each row's columns ascend.
Matrix cross_products(const CompressedMatrix& a, const Vector& weights);

// AB, for `count` rows of A from `first` on; and A'B.
Matrix product(const CompressedMatrix& a, const Matrix& b, Index first, Index count);
inline Matrix product(const CompressedMatrix& a, const Matrix& b) { return product(a, b, 0, a.rows()); }
Matrix transposed_product(const CompressedMatrix& a, const Matrix& b);

// Refuses to write out a matrix that is held sparse, if it would be too large. `cause` says what needs it.
void check_dense_size(Index rows, Index columns, const char* cause);

}  // namespace ridgekit
