#include "linalg/cholesky.hpp"

#include <cmath>
#include <cstring>

#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// Up to this many rows, the triangular kernels beat recursion on matrix products.
constexpr Index kSmallTriangle = 32;

// With the padding. Short rows are not worth a call to memmove.
void copy_padded(const double* from, Index count, double* to) {
  if (count > kPadding) return void(std::copy_n(from, padded(count), to));
  if (count > 0) std::memcpy(to, from, kPadding * sizeof(double));
}

Matrix augmented(const Matrix& a, const Matrix& right, const double* diagonal, bool probes) {
  const Index order = a.rows();
  Matrix result = Matrix::uninitialized(order, padded(order) + right.columns() + (probes ? kProbes : 0));
  const System<const double> system{order, right.columns(), rows_of(a), rows_of(right)};
  const int threads = threads_for(16.0 * static_cast<double>(order * result.columns()));
  parallel_blocks(order, 128, threads, [&](Index first, Index count) {
    linalg_kernels().augment(system, diagonal, probes, first, count, result[0], result.stride());
  });
  return result;
}

// X becomes U⁻ᵀX. Halving U leaves most of the work to matrix products.
void forward_rows(const double* u, Index order, double* x, Index columns, Index stride) {
  if (order <= kSmallTriangle) return linalg_kernels().forward_substitute(u, order, x, columns, stride);
  const Index top = padded(order / 2);
  forward_rows(u, top, x, columns, stride);
  multiply({order - top,
            columns,
            top,
            {u + top, 1, stride},
            {x, stride},
            {x + top * stride, stride},
            Update::subtract});
  forward_rows(u + top * stride + top, order - top, x + top * stride, columns, stride);
}

// Right-looking blocked Cholesky. For a band of rows, its corner is factored, its columns follow in parallel,
// and one product takes it out of the rows below.
void factor_rows(double* a, Index order, Index columns, Index stride) {
  if (order <= kSmallTriangle) return linalg_kernels().cholesky(a, order, columns, stride);
  const Index top = std::min(padded(order / 2), kPackedDepth), rest = columns - top;
  double* const corner = a + top * stride + top;
  factor_rows(a, top, top, stride);
  parallel_blocks(rest, 192, threads_for(static_cast<double>(top * top * rest)),
                  [&](Index first, Index count) { forward_rows(a, top, a + top + first, count, stride); });
  multiply({order - top,
            rest,
            top,
            {a + top, 1, stride},
            {a + top, stride},
            {corner, stride},
            Update::subtract,
            true});
  factor_rows(corner, order - top, rest, stride);
}

// X becomes U⁻¹X.
void substitute_rows(const double* u, Index order, double* x, Index columns, Index stride) {
  if (order <= kSmallTriangle) return linalg_kernels().back_substitute(u, order, stride, x, columns, stride);
  const Index top = padded(order / 2);
  substitute_rows(u + top * stride + top, order - top, x + top * stride, columns, stride);
  multiply({top,
            columns,
            order - top,
            {u + top, stride},
            {x + top * stride, stride},
            {x, stride},
            Update::subtract});
  substitute_rows(u, top, x, columns, stride);
}

// The sums of squares of the right part's columns.
Vector right_squares(const Matrix& augmented) {
  const Index start = padded(augmented.rows());
  Vector squares(augmented.columns() - start, 0.0);
  linalg_kernels().add_squares(augmented[0], augmented.rows(), start, std::ssize(squares), augmented.stride(),
                               squares.data());
  return squares;
}

bool is_small(const Matrix& a, const Matrix& right) {
  return a.rows() > 0 && a.rows() <= kMostFixedOrder && a.stride() == kPadding && right.columns() <= 1;
}

Matrix solve_small(const Matrix& a, const Matrix& right, const double* diagonal, SolutionSquares& squares) {
  Matrix solution = Matrix::uninitialized(a.rows(), right.columns());
  linalg_kernels().solve_small({a.rows(), a[0], diagonal, right.empty() ? nullptr : right[0]}, solution[0],
                               squares);
  return solution;
}

// From the probes' sums of squares.
double least_eigenvalue(const double* halfway, const double* at_end) {
  double before = 0, after = 0;
  for (Index j = 0; j < kProbes; ++j) before += halfway[j], after += at_end[j];
  const double least = before / after;
  return least > 0 ? least : 0;
}

}  // namespace

Matrix augment(const Matrix& a, const Matrix& right, const double* diagonal) {
  return augmented(a, right, diagonal, false);
}

Matrix augment_with_probes(const Matrix& a, const Matrix& right) {
  return augmented(a, right, nullptr, true);
}

Matrix right_part(const Matrix& augmented, Index columns) {
  Matrix result = Matrix::uninitialized(augmented.rows(), columns);
  for (Index i = 0; i < result.rows(); ++i)
    copy_padded(augmented[i] + padded(result.rows()), columns, result[i]);
  return result;
}

void cholesky(Matrix& a) { factor_rows(a[0], a.rows(), a.columns(), a.stride()); }

void back_substitute(Matrix& a) {
  const Index start = padded(a.rows());
  substitute_rows(a[0], a.rows(), a[0] + start, a.columns() - start, a.stride());
}

Matrix solve_again(Matrix& factored, const Matrix& right) {
  const Index order = factored.rows(), start = padded(order);
  for (Index i = 0; i < order; ++i) copy_padded(right[i], right.columns(), factored[i] + start);
  forward_rows(factored[0], order, factored[0] + start, right.columns(), factored.stride());
  substitute_rows(factored[0], order, factored[0] + start, right.columns(), factored.stride());
  return right_part(factored, right.columns());
}

Matrix cholesky_solve(const Matrix& a, const Matrix& right, const double* diagonal) {
  if (SolutionSquares unused; is_small(a, right)) return solve_small(a, right, diagonal, unused);
  Matrix work = augment(a, right, diagonal);
  cholesky(work);
  back_substitute(work);
  return right_part(work, right.columns());
}

// After forward substitution a column c has the squared length c'A⁻¹c, and at the end ‖A⁻¹c‖².
Probed solve_and_probe(const Matrix& a, const Matrix& right, const double* diagonal) {
  const Index m = right.columns();
  Matrix work;
  if (SolutionSquares sums; is_small(a, right)) {
    return {solve_small(a, right, diagonal, sums), Vector(m, sums.halfway[0]), Vector(m, sums.at_end[0]),
            least_eigenvalue(sums.halfway + 1, sums.at_end + 1), std::move(work)};
  }
  work = augmented(a, right, diagonal, true);
  cholesky(work);
  Vector halfway = right_squares(work);
  back_substitute(work);
  Vector squares = right_squares(work);
  const double least = least_eigenvalue(&halfway[m], &squares[m]);
  halfway.resize(m);
  squares.resize(m);
  return {right_part(work, m), std::move(halfway), std::move(squares), least, std::move(work)};
}

// Rows of the factor stay in A's own order of columns, so nothing is swapped. A panel of them is built from A
// as it stands, and one product then takes the whole panel out of A.
Buffer<Index> dependent_columns(Matrix a, double least_pivot) {
  constexpr Index kPanelRows = 64;
  const Index order = a.rows();
  Vector pivots(order);
  for (Index j = 0; j < order; ++j) pivots[j] = a[j][j];
  Matrix panel(kPanelRows, order);
  for (Index filled = 0;;) {
    const Index best = std::ranges::max_element(pivots) - pivots.begin();
    if (!(pivots[best] > least_pivot)) break;
    if (filled == kPanelRows) {
      multiply({order, order, filled, columns_of(panel), rows_of(panel), into(a), Update::subtract, true});
      filled = 0;
      checkpoint();
    }
    double* const row = panel[filled];
    for (Index j = 0; j < order; ++j) row[j] = j < best ? a[j][best] : a[best][j];
    multiply({1,
              order,
              filled,
              {panel[0] + best, 1, panel.stride()},
              rows_of(panel),
              into(panel, filled),
              Update::subtract});
    const double inverse = 1 / std::sqrt(pivots[best]);
    for (Index j = 0; j < order; ++j) pivots[j] -= square(row[j] *= inverse);
    pivots[best] = -kInfinity;
    ++filled;
  }
  Buffer<Index> dependent;
  for (Index j = 0; j < order; ++j) {
    if (pivots[j] > -kInfinity) dependent.push_back(j);
  }
  return dependent;
}

}  // namespace ridgekit
