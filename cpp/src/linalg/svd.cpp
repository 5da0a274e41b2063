// The one-sided Jacobi method is accurate for columns of any sizes (Demmel and Veselić), but needs many
// sweeps. LAPACK's dgesdd is several times as fast, but its error is relative to the longest column. So many
// rows go to LAPACK first, and Jacobi's method finishes in a sweep or two if the columns are too unequal for
// that.
#include "linalg/svd.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "linalg/lapack.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "tolerances.hpp"

namespace ridgekit {
namespace {

// Up to this many rows, Jacobi's method alone is as fast as LAPACK.
constexpr Index kFewRows = 24;
// The promise allows ten times QR's error, and LAPACK's on the shortest column is about `spread` times it.
constexpr double kHarmlessSpread = 4;
constexpr int kMaxSweeps = 80;

// A short row that is orthogonal to a long one may still hold ε of the long one's column. That matters once
// the column is far longer than the others. Each further sweep takes away another factor of about 1e14.
int cleaning_sweeps(double spread) {
  return spread < kClearOfRounding ? 0 : 1 + static_cast<int>(std::log10(spread) / 14);
}

void rotate_by_jacobi(Matrix& rows, Index length, double spread) {
  // A cosine cannot be computed more exactly than this, and rows shorter than ε are noise that never
  // converges.
  const double orthogonal = 8 * kEpsilon * std::sqrt(static_cast<double>(length));
  const double noise = spread == 1 ? square(kEpsilon / 64) : 0;
  Vector squares(rows.rows());
  for (int sweep = 0, cleaning = cleaning_sweeps(spread); sweep < kMaxSweeps; ++sweep) {
    const double worst = linalg_kernels().jacobi_sweep(rows[0], rows.rows(), length, rows.columns(),
                                                       rows.stride(), noise, squares.data());
    if (worst <= orthogonal && cleaning-- == 0) return;
    checkpoint();
  }
  fail(Status::no_convergence, "the singular value decomposition did not converge");
}

double length_of(const double* row, Index count) {
  return std::sqrt(std::transform_reduce(row, row + count, row, 0.0));
}

// Returns whether that was accurate enough: if the columns are too alike to lose more than QR would, or the
// condition number is small. Then the rows are LAPACK's ΣV', which is orthogonal. If not, they are U'A, which
// is accurate column by column.
bool rotate_by_lapack(Matrix& rows, Index length, double spread) {
  const Index count = rows.rows();
  Matrix a(count, length);
  for (Index i = 0; i < count; ++i) std::copy_n(rows[i], length, a[i]);
  try {
    rows = transposed_product(lapack::rotate_to_singular_rows(a), rows);
  } catch (const Error& error) {  // dgesdd can fail on hundreds of equal singular values, as a category has
    if (error.status() != Status::no_convergence) throw;
    return false;
  }
  const double condition = length_of(a[0], length) / length_of(a[count - 1], length);
  if (spread > kHarmlessSpread && !(16 * kEpsilon * condition <= kPromisedError)) return false;
  for (Index i = 0; i < count; ++i) std::copy_n(a[i], length, rows[i]);
  return true;
}

}  // namespace

Vector orthogonalize_rows(Matrix& rows, Index length, double spread) {
  const Index count = rows.rows();
  if (count <= kFewRows || !rotate_by_lapack(rows, length, spread)) rotate_by_jacobi(rows, length, spread);
  // Insertion sort, since both methods leave the rows nearly in order.
  Vector lengths(count);
  for (Index i = 0; i < count; ++i) {
    lengths[i] = length_of(rows[i], length);
    for (Index j = i; j > 0 && lengths[j] > lengths[j - 1]; --j) {
      std::swap(lengths[j], lengths[j - 1]);
      std::swap_ranges(rows[j], rows[j] + rows.columns(), rows[j - 1]);
    }
  }
  return lengths;
}

}  // namespace ridgekit
