#include "linalg/dense.hpp"

#include <cstring>

#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// A product of fewer operations has operands that stay in cache, and would not repay a thread.
constexpr double kSmallProduct = 4e6;

// Splits C into pieces for threads. A piece is packed, as in Goto's algorithm, if its operands would not stay
// in cache.
void multiply_in_pieces(const Product& whole, double operations) {
  const int threads = threads_for(operations);
  const Index across = ceil_divide(whole.columns, kPackedColumns);
  const Index wanted = threads == 1 ? 1 : ceil_divide(3 * threads, across);
  const Index height = std::min<Index>(2048, padded(ceil_divide(whole.rows, wanted)));
  const Index down = ceil_divide(whole.rows, height);
  const bool packs = height >= 48 && whole.depth >= 32 && whole.depth * whole.columns > 48 * 1024;
  TaskQueue queue(across * down);
  team(static_cast<int>(std::min<Index>(threads, across * down)), [&](int) {
    Vector packing(packs ? kPackedSize : 0);
    for (Index task; queue.next(task);) {
      // From the right, where the pieces of a triangle are largest.
      const Index column = (across - 1 - task / down) * kPackedColumns, row = task % down * height;
      Product piece = whole;
      piece.rows = std::min(height, whole.rows - row);
      piece.columns = std::min(kPackedColumns, whole.columns - column);
      piece.a.data = whole.a.at(row, 0);
      piece.b.data = whole.b.at(0, column);
      piece.c.data = whole.c.at(row, column);
      piece.diagonal += row - column;
      if (!piece.upper || piece.diagonal < piece.columns)
        linalg_kernels().multiply(piece, packs ? packing.data() : nullptr);
    }
  });
}

}  // namespace

void multiply(const Product& product) {
  const double operations = (product.upper ? 1.0 : 2.0) * static_cast<double>(product.rows) *
                            static_cast<double>(padded(product.columns) * product.depth);
  if (operations < kSmallProduct) return linalg_kernels().multiply(product, nullptr);
  multiply_in_pieces(product, operations);
}

void add(Matrix& sum, const Matrix& more, bool upper) {
  for (Index i = 0; i < more.rows(); ++i) {
    for (Index j = upper ? i : 0; j < more.columns(); ++j) sum[i][j] += more[i][j];
  }
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.columns());
  multiply({a.rows(), b.columns(), a.columns(), rows_of(a), rows_of(b), into(c)});
  return c;
}

Matrix transposed_product(const Matrix& a, const Matrix& b) {
  Matrix c(a.columns(), b.columns());
  multiply({a.columns(), b.columns(), a.rows(), columns_of(a), rows_of(b), into(c)});
  return c;
}

void transpose_into(const Matrix& a, Matrix& result) {
  const Table turned{a[0], result.rows(), a.rows(), sizeof(double), a.stride() * Index{sizeof(double)}};
  parallel_blocks(result.rows(), 64, threads_for(32.0 * static_cast<double>(a.rows() * result.rows())),
                  [&](Index first, Index count) {
                    for (Index i = first; i < first + count; ++i)
                      std::fill(result[i] + a.rows(), result[i] + padded(a.rows()), 0.0);
                    linalg_kernels().load(turned, {.first = first, .count = count}, nullptr, result[first],
                                          result.stride());
                  });
}

Matrix transpose(const Matrix& a, Index columns) {
  Matrix result = Matrix::uninitialized(columns < 0 ? a.columns() : columns, a.rows());
  transpose_into(a, result);
  return result;
}

void fill_lower_triangle(Matrix& matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) matrix[i][j] = matrix[j][i];
  }
}

Matrix weighted_sum(std::span<const Matrix> terms, const Vector& weights) {
  Matrix sum(terms[0].rows(), terms[0].columns());
  for (Index term = 0; term < std::ssize(terms); ++term) {
    const double weight = weights[term];
    for (Index i = 0; i < sum.rows(); ++i)
      std::transform(sum[i], sum[i] + sum.columns(), terms[term][i], sum[i],
                     [=](double so_far, double entry) { return so_far + weight * entry; });
  }
  return sum;
}

Matrix slice_columns(const Matrix& a, Index first, Index count) {
  Matrix result(a.rows(), count);
  for (Index i = 0; i < a.rows(); ++i) std::copy_n(a[i] + first, count, result[i]);
  return result;
}

Matrix gather_columns(const Matrix& a, std::span<const Index> columns, Index offset) {
  Matrix result(a.rows(), std::ssize(columns));
  for (Index i = 0; i < a.rows(); ++i)
    std::ranges::transform(columns, result[i], [&](Index j) { return a[i][offset + j]; });
  return result;
}

Vector gather(const Vector& values, std::span<const Index> places, Index offset) {
  Vector result(values.empty() ? 0 : places.size());
  for (Index i = 0; i < std::ssize(result); ++i) result[i] = values[offset + places[i]];
  return result;
}

// A narrow block of 3,072 numbers fills most of a 32 KiB L1 cache. A wide one cannot fit there, and takes the
// 192 rows at which the pass over the sums that it updates costs only a few percent.
Index block_rows(Index columns) {
  return columns <= 64 ? std::clamp<Index>(3072 / std::max(padded(columns), kPadding), 64, 256) : 192;
}

}  // namespace ridgekit
