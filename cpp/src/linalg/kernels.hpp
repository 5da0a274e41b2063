// The inner loops of dense algebra, which simd/ defines.
#pragma once

#include "ridgekit/data.hpp"
#include "runtime/compiler.hpp"
#include "runtime/dispatch.hpp"

namespace ridgekit {

enum class Update { assign, add, subtract };

template <class Number>
struct Strided {
  Number* data;
  Index row_step, column_step = 1;

  RIDGEKIT_INLINE Number* at(Index row, Index column) const {
    return data + row * row_step + column * column_step;
  }
};

// C (rows × columns) is updated by A (rows × depth) times B (depth × columns). Only A may have a
// column step other than 1.
struct Product {
  Index rows, columns, depth;
  Strided<const double> a, b;
  Strided<double> c;
  Update update = Update::assign;
  bool upper = false;  // entries left of column row + diagonal need not be computed
  Index diagonal = 0;
  // Memory that will be read next. It is fetched a line per step, so that the wait overlaps the arithmetic.
  const char* upcoming = nullptr;
  Index upcoming_bytes = 0;
};

// Large products are copied to scratch in pieces of this size, which stay in the L2 cache.
inline constexpr Index kPackedDepth = 256;
inline constexpr Index kPackedColumns = 288;
inline constexpr Index kPackedSize = kPackedDepth * (kPackedColumns + kPadding);

// Rows of a symmetric system and of its right-hand sides.
template <class Number>
struct System {
  Index order, targets;
  Strided<Number> matrix, right;
};

// Probes are further right-hand sides z, of fixed values with no pattern that data would share. Solving for
// them is one step of inverse iteration: z'A⁻¹z / ‖A⁻¹z‖² is a mean of A's eigenvalues that the least
// dominate.
inline constexpr Index kProbes = 3;
static constexpr double probe(Index row, Index column) {
  std::uint64_t bits = static_cast<std::uint64_t>(row * kProbes + column + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 31)) * 0xD2511F53CD9E8D57;
  return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
}

// Up to this order some kernels are compiled for each order, since loops so short are mostly overhead.
inline constexpr Index kMostFixedOrder = kPadding;

// Of such an order, with rows kPadding apart. `diagonal` is added to the matrix. It and the one column on the
// right may be null.
struct SmallSystem {
  Index order;
  const double *matrix, *diagonal, *right;
};

// For the target and then each probe: the solution's sum of squares after forward substitution, and at the
// end.
struct SolutionSquares {
  double halfway[kPadding], at_end[kPadding];
};

struct LinalgKernels {
  Index lanes;  // the numbers in a SIMD vector

  // Converts the selected rows to double, less `shift` if there is one.
  void (*load)(const Table& table, const Selection& rows, const double* shift, double* out, Index stride);
  // Adds the sums of squares of `columns` columns, from `first` on.
  void (*add_squares)(const double* block, Index rows, Index first, Index columns, Index stride,
                      double* sums);
  // out[i][j] = a[i][j] · factors[i · step]
  void (*scale_rows)(Strided<const double> a, Index rows, Index columns, const double* factors, Index step,
                     Strided<double> out);
  void (*multiply)(const Product& product, double* packing /* kPackedSize, or null */);
  // Rows of [matrix + diag(`diagonal`) | right | probes], each from the vector of its diagonal entry on.
  void (*augment)(const System<const double>& system, const double* diagonal /* or null */, bool probes,
                  Index first, Index count, double* out, Index stride);
  // U'U in place for the leading square; further columns become U⁻ᵀ times themselves. Failure gives NaN.
  void (*cholesky)(double* a, Index order, Index columns, Index stride);
  // x becomes U⁻ᵀx, and U⁻¹x.
  void (*forward_substitute)(const double* u, Index order, double* x, Index columns, Index stride);
  void (*back_substitute)(const double* u, Index order, Index u_stride, double* x, Index columns,
                          Index x_stride);
  // All those steps at once, with probes. Failure gives NaN.
  void (*solve_small)(const SmallSystem& system, double* solution, SolutionSquares& squares);
  // Householder QR of [triangle; block] on pivots `first` to order − 1; the block is zero before `first`.
  // Both have one stride. The block keeps the residuals of further columns. work: kPadding rows.
  void (*qr_update)(double* triangle, Index first, Index order, Index columns, Index stride, double* block,
                    Index rows, double* work);
  // Rotates each pair of rows to orthogonal over the first `length` entries, and the rest along with
  // them. Rows whose squared length is `floor` or less stay. Returns the largest cosine that it met.
  double (*jacobi_sweep)(double* a, Index rows, Index length, Index columns, Index stride, double floor,
                         double* squares);
  // The `carried` rows below the matrix are rotated with it. Padding must be zero. work: one row.
  void (*tridiagonalize)(double* symmetric, Index order, Index carried, Index stride, double* diagonal,
                         double* off_diagonal, double* work);
  // Leaves the eigenvalues, descending, in `diagonal`, and rotates the columns of `carried`. False if they
  // did not converge.
  bool (*diagonalize)(double* diagonal, double* off_diagonal, Index order, double* carried, Index columns,
                      Index carried_stride);
};

inline const LinalgKernels& linalg_kernels() { return kernels<LinalgKernels>(); }
inline Index simd_lanes() { return linalg_kernels().lanes; }

}  // namespace ridgekit
