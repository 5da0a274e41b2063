// The dual equations, for wide data: their spectrum and their solution. dual_problem.cpp forms them.
#include "linalg/cholesky.hpp"
#include "linalg/eigen.hpp"
#include "model/spectrum.hpp"
#include "reduce/forms.hpp"

namespace ridgekit {
namespace {

Matrix scaled(const Dual& dual, Matrix by_column) {
  if (!dual.scales.empty()) scale_rows(by_column, [&](Index i) { return dual.scales[i]; });
  return by_column;
}

// `transposed` times columns that have the dual's coordinates.
Matrix unspread(const Dual& dual, const Matrix& weights) {
  const Matrix& z = *dual.transposed;
  Matrix result = Matrix::uninitialized(z.rows(), weights.columns());
  multiply({z.rows(), weights.columns(), weights.rows(), rows_of(z), rows_of(weights), into(result)});
  return result;
}

// Sets E to Z' times the columns.
void set_primal_vectors(Spectrum& spectrum, const Dual& dual, const Matrix& columns) {
  spectrum.vectors = dual.spread ? unspread(dual, columns) : to_primal(dual, columns);
  spectrum.spread = dual.spread;
  if (!dual.spread || dual.scales.empty()) return;
  CompressedMatrix spread = *dual.spread;
  for (Index i = 0; i < spread.rows(); ++i) {
    for (Index entry = spread.starts[i]; entry < spread.starts[i + 1]; ++entry)
      spread.values[entry] *= dual.scales[i];
  }
  spectrum.spread = std::make_shared<const CompressedMatrix>(std::move(spread));
}

// How many coordinates the reflections left.
Index free_rows_of(const Dual& dual) { return dual.span.empty() ? dual.right.rows() : dual.span.rows(); }

// Undoes the reflections: coordinates become n rows again. Those that `reduced` lacks are 0.
Matrix reflect_back(const Dual& dual, const Matrix& reduced) {
  const Vector& direction = dual.direction;
  const Index count = free_rows_of(dual) + dual.reflections.count(), columns = reduced.columns();
  Matrix rows(count + !direction.empty(), columns);
  for (Index i = 0; i < reduced.rows(); ++i) std::copy_n(reduced[i], columns, rows[i]);
  dual.reflections.undo(rows);
  if (direction.empty()) return rows;
  double* const last = rows[count];
  multiply(
      {1, columns, count, {direction.data(), 0}, rows_of(rows), {last, rows.stride()}, Update::subtract});
  for (Index i = 0; i < count; ++i) {
    const double factor = direction[i] / (1 + direction[count]);
    for (Index j = 0; j < columns; ++j) rows[i][j] += factor * last[j];
  }
  return rows;
}

// Whether Z'u = 0 for each of these eigenvectors u, but for their error. That is at most the angle `tilt`,
// towards the component of length `shortest`, and less towards longer ones. Each column of Z is also judged
// at its own length, or a short one that tells two rows apart would be lost among the long ones.
bool are_null(const Basis& basis, const Dual& dual, const Matrix& columns, double tilt, double shortest) {
  Spectrum images;
  set_primal_vectors(images, dual, columns);
  Vector squares(padded(columns.columns()), 0.0);
  bool is_seen = false;
  for_eigenvectors(images, [&](Index first, const Matrix& run) {
    linalg_kernels().add_squares(run[0], run.rows(), 0, run.columns(), run.stride(), &squares[first]);
    for (Index j = 0; j < run.rows(); ++j) {
      is_seen |= std::any_of(run[j], run[j] + run.columns(), [most = tilt * basis.length[j]](double entry) {
        return std::abs(entry) > most;
      });
    }
  });
  return !is_seen && std::ranges::max(squares) <= square(tilt * shortest);
}

// Once dependent rows are dropped the system is diagonal, so its eigenvectors are the coordinates.
Eigensystem eigensystem_of(const Dual& dual, bool wants_vectors) {
  if (dual.span.empty()) return eigensystem(dual.system, nullptr, dual.right, wants_vectors);
  const Index rank = dual.system.rows();
  Eigensystem eigen{Vector(rank), wants_vectors ? Matrix(rank, rank) : Matrix(), dual.right};
  for (Index c = 0; c < rank; ++c) {
    eigen.values[c] = dual.system[c][c];
    if (wants_vectors) eigen.vectors[c][c] = 1;
  }
  return eigen;
}

}  // namespace

Matrix to_primal(const Dual& dual, const Matrix& weights) {
  Matrix result = unspread(dual, weights);
  return scaled(dual, dual.spread ? product(*dual.spread, result) : std::move(result));
}

void judge_dual(Reduction& reduction, Index columns) {
  const Dual& dual = std::get<Dual>(reduction.form);
  const Matrix& system = dual.system;
  double trace = 0;
  for (Index i = 0; i < system.rows(); ++i) trace += system[i][i];
  const double rows = static_cast<double>(system.rows());
  reduction.rounding =
      trace / rows * cross_product_rounding(static_cast<double>(columns), rows) + dual.sparse_rounding;
  // An estimate that is itself rounding would vouch for a matrix that is singular.
  const double least = solve_and_probe(system, Matrix(system.rows(), 0)).least_eigenvalue;
  reduction.least = least > kNullEigenvalue * reduction.rounding ? least : 0;
}

// An eigenvector u of ZZ' is proved null if Z'u is no longer than the eigenvector's own error explains. The
// others become the coordinates, in which the system is diagonal.
std::optional<Reduction> drop_dependent_rows(const Basis& basis, const Reduction& reduction) {
  const Dual& dual = std::get<Dual>(reduction.form);
  // The SVD serves where Z' is held whole, or is no larger than its dense factor.
  if (!dual.spread || basis.order() <= dual.spread->width || reduction.least > 0) return {};
  Eigensystem eigen = eigensystem(dual.system, nullptr, dual.right, true);
  const double blur = kNullEigenvalue * reduction.rounding;
  const Index n = dual.system.rows(),
              rank = std::ranges::count_if(eigen.values, [=](double lam) { return lam > blur; });
  if (rank < 2 || rank == n || reduction.rounding > kPromisedError * eigen.values[rank - 1]) return {};

  const Matrix axes = transpose(eigen.vectors);
  const double least = eigen.values[rank - 1];
  if (!are_null(basis, dual, slice_columns(axes, rank, n - rank), blur / least, std::sqrt(least))) return {};

  Dual rotated{Matrix(rank, rank),
               {},
               {},
               dual.scales,
               dual.direction,
               dual.reflections,
               dual.spread,
               dual.sparse_rounding,
               slice_columns(axes, 0, rank),
               dual.right,
               Vector(basis.targets, 0.0)};
  for (Index c = 0; c < rank; ++c) rotated.system[c][c] = eigen.values[c];
  linalg_kernels().add_squares(eigen.projections[rank], n - rank, 0, basis.targets,
                               eigen.projections.stride(), rotated.rss.data());
  for (Index t = 0; t < basis.targets; ++t) {
    if (rotated.rss[t] <= square(kNullEigenvalue * kPromisedError) * basis.total_squares(t))
      rotated.rss[t] = 0;
  }
  eigen.keep(rank);
  rotated.right = std::move(eigen.projections);
  rotated.transposed = std::make_shared<const Matrix>(unspread(dual, rotated.span));
  return Reduction{std::move(rotated), reduction.rounding, eigen.values.back()};
}

// ZZ' = UΛU', so α̂ = Λ^−½U'y and E = Z'UΛ^−½. Eigenvalues that rounding has blurred are taken for zero, and
// their part of y for residual.
Decomposition decompose_dual(const Basis& basis, const Reduction& reduction, Detail detail) {
  const Dual& dual = std::get<Dual>(reduction.form);
  Eigensystem eigen = eigensystem_of(dual, detail > Detail::values);
  const double blur = kNullEigenvalue * reduction.rounding;
  const Index rank = std::ranges::count_if(eigen.values, [=](double lam) { return lam > blur; });
  Vector rss = dual.span.empty() ? Vector(basis.targets, 0.0) : dual.rss;
  linalg_kernels().add_squares(eigen.projections[rank], dual.system.rows() - rank, 0, basis.targets,
                               eigen.projections.stride(), rss.data());
  eigen.keep(rank);

  Decomposition result{{std::move(eigen.values),
                        {},
                        std::move(eigen.projections),
                        std::move(rss),
                        spectrum_error(reduction),
                        blur},
                       {}};
  const auto inverse_length = [&](Index c) { return 1 / std::sqrt(result.spectrum.lam[c]); };
  scale_rows(result.spectrum.alpha, inverse_length);
  if (eigen.vectors.empty()) return result;
  // In all n₀ coordinates, so that it also serves a problem that has not itself dropped the rows.
  result.left = dual.span.empty() ? transpose(eigen.vectors) : dual.span;
  if (detail == Detail::vectors) {
    scale_rows(eigen.vectors, inverse_length);
    set_primal_vectors(result.spectrum, dual, transpose(eigen.vectors));
  }
  return result;
}

Matrix solve_dual(const Dual& dual, const Vector& ks, const Decomposition* decomposition, bool refine) {
  const Index free_rows = dual.system.rows(), m = dual.right.columns();
  Matrix factored;
  const bool is_diagonal = !dual.span.empty();
  if (!decomposition && !is_diagonal) {
    factored = augment(dual.system, dual.right, Vector(free_rows, unit_penalty(ks[0], 1.0)).data());
    cholesky(factored);
  }
  const auto solve_for = [&](Matrix right) {
    for (Index c = 0; c < free_rows && is_diagonal; ++c) {
      for (Index t = 0; t < m; ++t) right[c][t] /= dual.system[c][c] + ks[t];
    }
    if (is_diagonal) return right;
    return decomposition ? spectral_solve(decomposition->left, decomposition->spectrum.lam, ks, right)
                         : solve_again(factored, right);
  };
  const Matrix weights = solve_for(dual.right);
  Matrix coef = to_primal(dual, weights);
  if (!refine) return coef;

  // One step of iterative refinement: solve (ZZ' + kI) d = (y − Zb) − ka, and add Z'd to b.
  Matrix residuals = dual.right;
  Matrix unscaled = scaled(dual, coef);
  if (dual.spread) unscaled = transposed_product(*dual.spread, unscaled);
  multiply({free_rows, m, unscaled.rows(), columns_of(*dual.transposed), rows_of(unscaled), into(residuals),
            Update::subtract});
  add(coef, to_primal(dual, solve_for(less_penalty(std::move(residuals), ks, weights))));
  return coef;
}

StoredRows rows_of_dual(const Dual& dual, const Matrix& left) {
  // `left` has fewer than n₀ rows if it is in the coordinates of the span.
  Projection rows{left.rows() < free_rows_of(dual) ? reflect_back(dual, product(dual.span, left))
                                                   : reflect_back(dual, left),
                  reflect_back(dual, dual.span.empty() ? dual.right : dual.whole_right),
                  {}};
  rows.share.assign(rows.u.rows(), 0.0);
  for (Index i = 0; i < rows.u.rows() && !dual.direction.empty(); ++i)
    rows.share[i] = square(dual.direction[i]);
  if (const Index q = dual.reflections.count(); q > 0) {
    Matrix axes(free_rows_of(dual) + q, q);
    for (Index f = 0; f < q; ++f) axes[free_rows_of(dual) + f][f] = 1;
    rows.f = reflect_back(dual, axes);
    for (Index i = 0; i < rows.f.rows(); ++i) rows.share[i] += rows.predictors_share(i);
  }
  return StoredRows(std::move(rows));
}

}  // namespace ridgekit
