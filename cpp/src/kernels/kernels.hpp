// The loops that set the speed. Each source beside this header is compiled once per SIMD level, and
// kernels() holds the best set for this CPU.
//
// Kernels take raw pointers, and neither allocate nor throw. Rows may be read and written up to
// their padding. They call no inline function of external linkage, lest the linker keep one level's
// copy of it for all.
#pragma once

#include <cstdint>

#include "ridgekit/choice.hpp"
#include "ridgekit/data.hpp"

namespace ridgekit {

enum class Update { assign, add, subtract };

template <class Number>
struct Strided {
  Number* data;
  Index row_step, column_step = 1;

  [[gnu::always_inline]] Number* at(Index row, Index column) const {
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

struct WeightCount {
  Index positive;
  bool negative;
};

// Rows of a symmetric system and of its right-hand sides.
template <class Number>
struct System {
  Index order, targets;
  Strided<Number> matrix, right;
};

// Per column of [X, y], each part padded with zeros: its sum, and the factor that scales it.
struct Standardizing {
  const double *total, *inverse;
  double share;  // 1 / Σw with an intercept, and 0 without
};

struct ColumnMoments {
  double mean, squares;
};

// Problems side by side, one per lane. Entry j of lane i is at [j * width + i]; width is a multiple
// of the vector length, and lanes from `used` on hold harmless copies.
struct Spectra {
  Index rank, predictors;
  Index width, used;
  double intercept;
  const double* lam = nullptr;
  const double* alpha = nullptr;
  const double* rss = nullptr;
  const double* rows = nullptr;
  // E with each row times its column's length, for VIFs: one matrix for all, or one per lane.
  const double* loadings = nullptr;
  Index predictor_step = 0, component_step = 0;
  bool shared_loadings = true;
  // Simulations only: the true α, and the variance of α̂.
  const double* truth = nullptr;
  const double* noise = nullptr;
  const double* moments = nullptr;  // λα̂
  // Σλ, Σα̂² and Σλα̂², for formulas that need no more. If they are here, `lam` and `alpha` are not.
  const double* sums = nullptr;
  bool alike = false;  // every lane holds the same problem
};

// clang-format off
enum class Op : std::uint8_t {
  // Sources.
  constant, lam, alpha, rss, rows, free_rows, predictors, rank, vif_max,
  // Σλ, Σα̂² and Σλα̂², which are known without the eigenvalues.
  trace, ols_squares, explained,
  // Entry by entry. `spread` makes a vector of a scalar, and `raise` is a power given its base's logarithm.
  spread, negate, sqrt, abs, log, exp, add, subtract, multiply, divide, power, raise, minimum, maximum,
  // From vectors to a scalar, but for `sort`.
  sum, dot, min, max, gmean, sort, quantile,
};
// clang-format on

struct Register {
  std::int32_t slot = 0;
  bool is_vector = false;
};

struct Instruction {
  Op op;
  Register result, a, b;
  double constant;
};

struct CurveMinimum {
  double x, value;
  double error;    // of the interpolant
  double x_error;  // what that may do to x
};

// Philox counters: replication first + i, for lane i, of one stream under one key.
struct Draws {
  std::uint64_t key;
  std::uint32_t stream;
  std::uint64_t first;
  Index width;
};

enum class Law { normal, laplace, t, gamma, contaminated };

// Sums of values less a common origin, kept per lane of a vector. NaN is left out.
struct LaneTally {
  alignas(64) double count[kPadding], sum[kPadding], squares[kPadding];
  double origin;
};

// The rows of small problems, one per lane of a single vector: X, whose steps count vectors, and then y.
struct LaneRows {
  Index rows, predictors;
  bool intercept;
  Strided<double> x;
  const char *upcoming_x, *upcoming_y;  // fetched meanwhile, as by a Product
};

// Small problems with one target, one per lane of a single vector.
struct LaneProblems {
  Index predictors;
  Scale scale;
  bool intercept;
  const double* products;  // the upper triangle of [X, 1, y]'[X, 1, y] less `shift`, row by row
  const double* shift;
  const double* rows;
  const double* growth;  // of rounding errors
  const double* limit;   // on the condition number
  double* system;        // predictors × (predictors + 1): correlations, then Z₁'y
  double* mean;          // predictors + 1
  double* norm;
  double* stretch;
  double* rss;
  double* sums;       // as in Spectra, or null
  double* condition;  // infinite where cross-products will not do
  double* work;       // 2 × (predictors + 2) × (predictors + 1 + kProbes)
};

inline constexpr Index kMostWindows = 32;  // in one call of window_sums
// Right-hand sides that estimate a smallest eigenvalue by one step of inverse iteration.
inline constexpr Index kProbes = 3;
// A column is constant if its centred length is below this share of its uncentred length.
inline constexpr double kConstantShare = 0x1p-50;
// Correlations below this are rounding noise. Without them an orthogonal design has E = I.
inline constexpr double kNoCorrelation = 0x1p-48;
// Sums of squares must lie between this and its inverse.
inline constexpr double kLeastSquares = 1e-280;

struct Kernels {
  const char* level;
  Index lanes;

  // rows.cpp
  // Converts the selected rows to double, less `shift` if there is one.
  void (*load)(const Table& table, const Selection& rows, const double* shift, double* out, Index stride);
  // Puts 1 in column `one` and 0 in the padding. Other columns may be overwritten.
  void (*blank)(double* block, Index rows, Index columns, Index stride, Index one);
  // Column `one` holds each row's weight w: multiplies the row by √w, and leaves √w there.
  WeightCount (*weigh)(double* block, Index rows, Index columns, Index stride, Index one);
  // Adds the sums of squares of `columns` columns, from `first` on.
  void (*add_squares)(const double* block, Index rows, Index first, Index columns, Index stride,
                      double* sums);
  // Centres and weights `count` values, then reflects the intercept's `direction` onto the last, and zeroes
  // it.
  ColumnMoments (*deflate)(double* values, Index count, const double* roots, const double* direction);
  // sums[t] = core + the cross-products of rows t to t + span − 1, where span = windows − 1. Each
  // sum takes columns + 1 rows, so that they do not all fall in the same cache sets.
  void (*window_sums)(const double* block, Index windows, Index columns, Index stride, const double* core,
                      double* sums);

  // Centres and scales `count` rows of cross-products, from `first` on.
  void (*standardize)(const System<const double>& sums, const Standardizing& columns, Index first,
                      Index count, const System<double>& out);

  // multiply.cpp
  void (*multiply)(const Product& product, double* packing /* kPackedSize, or null */);

  // factor.cpp
  // Rows of [matrix + diag(`diagonal`) | right | probes], each from the vector of its diagonal entry on.
  void (*augment)(const System<const double>& system, const double* diagonal /* or null */, bool probes,
                  Index first, Index count, double* out, Index stride);
  // U'U in place for the leading square; further columns become U⁻ᵀ times themselves. Failure gives NaN.
  void (*cholesky)(double* a, Index order, Index columns, Index stride);
  // x becomes U⁻ᵀx, and U⁻¹x.
  void (*forward_substitute)(const double* u, Index order, double* x, Index columns, Index stride);
  void (*back_substitute)(const double* u, Index order, Index u_stride, double* x, Index columns,
                          Index x_stride);
  // Householder QR of [triangle; block] on pivots `first` to order − 1; the block is zero before `first`.
  // Both have one stride. The block keeps the residuals of further columns. work: kPadding rows.
  void (*fold)(double* triangle, Index first, Index order, Index columns, Index stride, double* block,
               Index rows, double* work);
  // Rotates each pair of rows to orthogonal over the first `length` entries, and the rest along with
  // them. Rows whose squared length is `floor` or less stay. Returns the largest cosine that it met.
  // The first `settled` rows are not rotated against each other.
  double (*jacobi_sweep)(double* a, Index settled, Index rows, Index length, Index columns, Index stride,
                         double floor, double* squares);

  // eigen.cpp
  // The `carried` rows below the matrix are rotated with it. Padding must be zero. work: one row.
  void (*tridiagonalize)(double* symmetric, Index order, Index carried, Index stride, double* diagonal,
                         double* off_diagonal, double* work);
  // Leaves the eigenvalues, descending, in `diagonal`, and rotates the columns of `carried`. False if they
  // did not converge.
  bool (*diagonalize)(double* diagonal, double* off_diagonal, Index order, double* carried, Index columns,
                      Index carried_stride);

  // lanes.cpp
  // The `shift` and `products` of LaneProblems. With an intercept, the rows are centred in place.
  void (*sum_lanes)(const LaneRows& rows, double* shift, double* products);
  void (*standardize_lanes)(const LaneProblems& problems);
  // carried: predictors × (1 + predictors) with vectors, and predictors × 1 without.
  bool (*decompose_lanes)(const LaneProblems& problems, bool vectors, double* lam, double* alpha,
                          double* carried);
  // Solves with k or, if there are factors, shrinks α̂. coef: the slopes, then the intercept.
  void (*solve_lanes)(const LaneProblems& problems, const double* k, const double* factors,
                      const double* alpha, const double* carried, double* coef);

  // formula.cpp. The register file holds `scalars` scalars, then the vectors.
  void (*run)(const Instruction* program, Index length, const Spectra& spectra, double* registers,
              Index scalars);

  // criteria.cpp and iterative.cpp
  void (*minimize)(Method criterion, const Spectra& spectra, double* k);
  void (*evaluate)(Method criterion, const Spectra& spectra, const double* k, double* values);
  void (*iterate)(Method rule, double parameter, const Spectra& spectra, double* k);

  // holdout.cpp
  // Squares each entry of `u` into `squares`, and subtracts each row's sum from `slack`.
  void (*square_rows)(const double* u, Index rows, Index columns, Index stride, double* squares,
                      double* slack);
  // out[i][j] = a[i][j] · factors[i · step]
  void (*scale_rows)(Strided<const double> a, Index rows, Index columns, const double* factors, Index step,
                     Strided<double> out);
  // Turns each entry h of row i into 1 / (slack[i] + h).
  void (*invert_slack)(double* h, Index rows, Index columns, Index stride, const double* slack);
  // sums[j] += Σᵢ ((residual[i] + change[i][j]) · inflation[i][j])²; no inflation means 1.
  void (*add_errors)(const double* residual, Index residual_step, const double* change,
                     const double* inflation, Index rows, Index columns, Index stride, double* sums);
  // The least value on [−1, 1] of the polynomial through the ascending Chebyshev–Lobatto `nodes`,
  // whose count is a multiple of kPadding. work: 3 × count.
  CurveMinimum (*interpolant_minimum)(const double* nodes, const double* values, Index count, double* work);

  // random.cpp
  void (*philox)(std::uint64_t key, const std::uint32_t counter[4], std::uint32_t out[4]);
  // Fills count × width values of mean 0 and, where it exists, variance 1.
  void (*draw)(Law law, const double parameters[2], const Draws& draws, Index count, double* out);
  void (*draw_chi_square)(double dof, const Draws& draws, double* out);

  // loss.cpp
  // α̂ = α + sd · normals, and λα̂.
  void (*estimate)(const Spectra& spectra, const double* sd, const double* normals, double* alpha,
                   double* moments);
  // ‖f α̂ − α‖² per lane, NaN where the rule is undefined; f comes from `factors`, or else from k.
  // `errors`, if there, gets f α̂ − α.
  void (*losses)(const Spectra& spectra, const double* k, const double* factors, double* loss,
                 double* errors);
  // Adds one or two series, each to its own tally, where `defined` is not NaN.
  void (*tally)(const double* values, const double* more, const double* defined, Index used,
                LaneTally* tallies);
};

const Kernels& kernels();

}  // namespace ridgekit
