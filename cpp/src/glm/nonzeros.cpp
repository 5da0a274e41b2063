#include "glm/nonzeros.hpp"

#include "model/sparse_basis.hpp"

namespace ridgekit {

Nonzeros::Nonzeros(const Data& data, const Basis& basis, bool ones) : rows_{basis.predictors + ones} {
  const ShiftedRows x = centred_rows(data.x, basis);
  for (Index i = 0; i < data.size(); ++i, rows_.end_row()) {
    x.for_row(data.rows[i], [&](Index j, double value) { rows_.append(j, value); });
    if (ones) rows_.append(basis.predictors, 1);
  }
  if (ones) shift_ = x.implicit;
}

MoveSums Nonzeros::linearize(GlmResponses& responses, Matrix coef, Matrix& gradient, Matrix* hessian) const {
  absorb_shift(coef);
  const Matrix point = transpose(coef);
  const Index n = rows_.rows(), width = rows_.width, size = padded(std::max<Index>(1024, width));
  struct Sums {
    MoveSums moved;
    Matrix gradient;
  };
  Vector curvatures(padded(n));
  const auto sum_part = [&](int part, int parts) {
    Sums sums{{}, Matrix(1, width)};
    Vector scores(size, 0.0);
    for_blocks(padded(n) / kPadding, size / kPadding, part, parts, [&](Index start, Index vectors) {
      const Index first = start * kPadding, count = std::min(vectors * kPadding, n - first);
      for (Index i = 0; i < count; ++i) scores[i] = rows_.row_times(first + i, point[0]);
      glm_kernels().linearize(responses.run(first, count), scores.data(), &curvatures[first],
                              &responses.eta[first], sums.moved);
      Matrix partial(1, width);  // one long sum would lose digits if the rows are sorted by y
      for (Index i = 0; i < count; ++i) rows_.add_row(first + i, scores[i], partial[0]);
      add(sums.gradient, partial);
    });
    return sums;
  };
  const Sums sums = reduce_parts(parts_for(rows_.starts.back(), width), sum_part, [](Sums& sum, Sums& more) {
    add(sum.gradient, more.gradient);
    merge(sum.moved, more.moved);
  });
  gradient = transpose(sums.gradient);
  for (Index j = 0; j < std::ssize(shift_); ++j) gradient[j][0] -= shift_[j] * gradient[width - 1][0];
  if (hessian) *hessian = centred_products(curvatures);
  return sums.moved;
}

void Nonzeros::row_squares(Matrix map, Vector& out) const {
  absorb_shift(map);
  const Index columns = map.columns();
  const double operations = 2 * static_cast<double>(rows_.starts.back()) * static_cast<double>(columns);
  parallel_blocks(rows_.rows(), 8 * kPadding, threads_for(operations), [&](Index first, Index count) {
    const Matrix block = product(rows_, map, first, count);
    glm_kernels().row_products(rows_of(block), count, columns, nullptr, &out[first]);
  });
}

// C · map = B · (map, less s' · map in its last row).
void Nonzeros::absorb_shift(Matrix& map) const {
  const Index p = std::ssize(shift_);
  if (p > 0)
    multiply({1, map.columns(), p, {shift_.data(), 0}, rows_of(map), into(map, p), Update::subtract});
}

// The upper triangle of C'WC = B'WB − st' − (t − s Σw)s', where t = B'w is the last column of B'WB.
Matrix Nonzeros::centred_products(const Vector& weights) const {
  Matrix sums = cross_products(rows_, weights);
  const Index p = std::ssize(shift_);
  Vector totals(p);
  for (Index j = 0; j < p; ++j) totals[j] = sums[j][p];
  for (Index j = 0; j < p; ++j) {
    const double centred = sums[j][p] -= shift_[j] * sums[p][p];
    for (Index l = j; l < p; ++l) sums[j][l] -= shift_[j] * totals[l] + centred * shift_[l];
  }
  return sums;
}

}  // namespace ridgekit
