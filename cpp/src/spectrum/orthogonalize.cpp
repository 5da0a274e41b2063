// The singular value decomposition, as rotations of the rows.
#include <cmath>
#include <numeric>

#include "platform/dense.hpp"
#include "platform/lapack.hpp"
#include "platform/message.hpp"
#include "platform/threads.hpp"
#include "spectrum/decompose.hpp"

namespace ridgekit {
namespace {

// Up to this many rows, Jacobi's method is as fast as LAPACK's.
constexpr Index kFewRows = 24;
constexpr double kSettledRatio = 1e5;
constexpr int kMaxSweeps = 80;

void rotate_by_jacobi(Matrix& rows, Index settled, Index length, bool graded, double spread) {
  Vector squares(rows.rows());
  // Among unit-length columns, a row this short is noise that would never settle.
  const double floor = graded ? 0 : square(kEpsilon / 64);
  const double tolerance = 8 * kEpsilon * std::sqrt(static_cast<double>(length));
  // Each sweep after convergence cleans the short rows of the long columns by another factor near ε.
  int cleaning = static_cast<int>(std::log10(spread) / 12 + 0.75);
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const double worst = kernels().jacobi_sweep(rows[0], settled, rows.rows(), length, rows.columns(),
                                                rows.stride(), floor, squares.data());
    // Convergence is quadratic, but for close singular values.
    if (worst <= tolerance && cleaning-- == 0) return;
    checkpoint();
  }
  fail(Status::no_convergence, "the singular value decomposition did not converge");
}

// The eigenvectors of AA' cost a fifth of an SVD, and leave all but the shortest rows orthogonal to the
// promised accuracy. If those are few, Jacobi's method finishes them; if not, this returns false.
bool rotate_by_cross_products(Matrix& rows, Index length) {
  const Index count = rows.rows();
  Matrix vectors(count, count);
  {
    const Matrix columns = transpose(rows);
    multiply({count, count, length, columns[0], 1, columns.stride(), columns[0], columns.stride(), vectors[0],
              vectors.stride(), Update::assign, true});
  }
  const Vector values = lapack::eigen(vectors);
  const auto settled = std::count_if(values.begin(), values.end(),
                                     [&](double value) { return value * kSettledRatio > values[0]; });
  if (count - settled > count / 4) return false;
  rows = product(vectors, rows);
  rotate_by_jacobi(rows, settled, length, false, 1);
  return true;
}

void rotate_by_lapack(Matrix& rows, Index length) {
  const Index count = rows.rows(), start = padded(length),
              carried = std::max<Index>(0, rows.columns() - start);
  Matrix a(count, length), b(count, carried);
  for (Index i = 0; i < count; ++i) {
    std::copy_n(rows[i], length, a[i]);
    std::copy_n(rows[i] + start, carried, b[i]);
  }
  b = transposed_product(lapack::rotate_to_singular_rows(a), b);
  for (Index i = 0; i < count; ++i) {
    std::copy_n(a[i], length, rows[i]);
    std::copy_n(b[i], carried, rows[i] + start);
  }
}

}  // namespace

Vector orthogonalize(Matrix& rows, Index length, bool graded, double spread) {
  const Index count = rows.rows();
  if (graded || count <= kFewRows) {
    rotate_by_jacobi(rows, 0, length, graded, spread);
  } else if (spread > 4 || !rotate_by_cross_products(rows, length)) {
    rotate_by_lapack(rows, length);
  }
  Vector lengths(count);
  for (Index i = 0; i < count; ++i) {
    lengths[i] = std::sqrt(std::transform_reduce(rows[i], rows[i] + length, rows[i], 0.0));
    // Both methods leave the rows in order, but for rounding.
    for (Index j = i; j > 0 && lengths[j] > lengths[j - 1]; --j) {
      std::swap(lengths[j], lengths[j - 1]);
      std::swap_ranges(rows[j], rows[j] + rows.columns(), rows[j - 1]);
    }
  }
  return lengths;
}

}  // namespace ridgekit
