// Matrix products and transposes at any size: blocking and threads on top of the kernels.
#pragma once

#include <algorithm>

#include "linalg/kernels.hpp"

namespace ridgekit {

// Operands of a Product, from a given row of the matrix on. columns_of() is the transpose.
inline Strided<const double> rows_of(const Matrix& a, Index first = 0) { return {a[first], a.stride()}; }
inline Strided<const double> columns_of(const Matrix& a, Index first = 0) {
  return {a[first], 1, a.stride()};
}
inline Strided<double> into(Matrix& c, Index first = 0) { return {c[first], c.stride()}; }

void multiply(const Product& product);

// Over the rows that `more` has; if `upper`, from the diagonal on.
void add(Matrix& sum, const Matrix& more, bool upper = false);

// Makes a square matrix symmetric, from its upper triangle.
void fill_lower_triangle(Matrix& matrix);

Matrix weighted_sum(std::span<const Matrix> terms, const Vector& weights);

// AB, and A'B. B may have more rows than the product needs.
Matrix product(const Matrix& a, const Matrix& b);
Matrix transposed_product(const Matrix& a, const Matrix& b);
// Of the first `columns` columns, or all; or as many as `result` has rows.
Matrix transpose(const Matrix& a, Index columns = -1);
void transpose_into(const Matrix& a, Matrix& result);
inline Table view(const Matrix& a, Index first_column, Index columns) {
  return {a[0] + first_column, a.rows(), columns, a.stride() * Index{sizeof(double)}, sizeof(double)};
}
inline Table view(const Matrix& a) { return view(a, 0, a.columns()); }

// Copies of some columns: a run, or `offset` plus each of a list.
Matrix slice_columns(const Matrix& a, Index first, Index count);
Matrix gather_columns(const Matrix& a, std::span<const Index> columns, Index offset = 0);
Vector gather(const Vector& values, std::span<const Index> places, Index offset = 0);

inline Matrix squared_entries(Matrix matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (double& entry : std::span(matrix[i], matrix.columns())) entry *= entry;
  }
  return matrix;
}

// Multiplies row i by factor_of(i).
void scale_rows(Matrix& matrix, auto factor_of) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    const double factor = factor_of(i);
    for (double& value : std::span(matrix[i], matrix.columns())) value *= factor;
  }
}

// Rows of a block that will be read many times: few enough to stay in cache, and enough to repay a pass
// over what they update.
Index block_rows(Index columns);

}  // namespace ridgekit
