#include "reduce/preconditioner.hpp"

#include "linalg/cholesky.hpp"

namespace ridgekit {
namespace {

// More would cost more in each step than they save in steps.
constexpr Index kMostLongColumns = 256;

}  // namespace

Preconditioner::Preconditioner(const SparseOperator& z, double k) : inverse_diagonal_(z.order()) {
  auto [columns, scales] =
      z.is_wide ? z.long_columns(kMostLongColumns) : std::pair<CompressedMatrix, Vector>();
  const Index count = columns.rows();
  Vector held(z.order(), 0.0);
  for (Index c = 0; c < count; ++c) {
    for (Index entry = columns.starts[c]; entry < columns.starts[c + 1]; ++entry)
      held[columns.columns[entry]] +=
          square(scales[c] * columns.value(entry) * z.roots()[columns.columns[entry]]);
  }
  // A row keeps a little of its diagonal entry, so that Woodbury's subtraction keeps some digits.
  for (Index i = 0; i < z.order(); ++i)
    inverse_diagonal_[i] = 1 / (std::max(z.diagonal[i] - held[i], kSixDigits * z.diagonal[i]) + k);
  if (count == 0) return;

  Vector weights(z.order()), ridge(count);
  row_factors_.resize(z.order());
  for (Index i = 0; i < z.order(); ++i)
    weights[i] = z.roots()[i] * (row_factors_[i] = z.roots()[i] * inverse_diagonal_[i]);
  Matrix identity(count, count);
  for (Index c = 0; c < count; ++c) identity[c][c] = 1, ridge[c] = 1 / square(scales[c]);
  inverse_ =
      solve_and_probe(cross_products(transpose(columns.view(), count), weights), identity, ridge.data())
          .solution;
  long_ = SparseColumns(std::move(columns));
}

// D⁻¹v − D⁻¹U (I + U'D⁻¹U)⁻¹ U'D⁻¹v
Vector Preconditioner::times(const Vector& v) const {
  const auto scaled = [](const Vector& factors, Vector u) {
    std::ranges::transform(u, factors, u.begin(), std::multiplies());
    return u;
  };
  Vector result = scaled(inverse_diagonal_, v);
  if (inverse_.empty()) return result;
  const Vector weights = small_product(inverse_, long_.times(scaled(row_factors_, v)).data());
  add_multiple(result, -1.0, scaled(row_factors_, long_.transposed_times(weights)));
  return result;
}

}  // namespace ridgekit
