#include "model/projection.hpp"

#include "linalg/dense.hpp"
#include "model/sparse_basis.hpp"
#include "rows/levels.hpp"

namespace ridgekit {

TableRows::TableRows(const Data& data, const Basis& basis, const Spectrum& spectrum)
    : data_(data),
      basis_(basis),
      to_u_(spectrum.spread ? spectrum.vectors : on_centred_rows(basis, spectrum.vectors)) {
  Vector inverse_length = spectrum.lam;
  for (double& value : inverse_length) value = 1 / std::sqrt(value);
  // Of Z with unit-length columns, in Frobenius's norm. A spread's spectrum.error is the larger term below.
  double squared_inverse = 0;
  for (Index j = 0; j < to_u_.rows(); ++j) {
    const double norm = j < basis.predictors && !spectrum.spread ? basis.norm[j] : 0;
    for (Index c = 0; c < spectrum.rank(); ++c)
      squared_inverse += square((to_u_[j][c] *= inverse_length[c]) * norm);
  }
  if (const Mixing& mixing = basis.mixing; !mixing.unpenalized.empty()) {
    add_mixed(basis, mixing.whitening, 0, to_f_ = Matrix(basis.predictors + 1, mixing.whitening.columns()));
    add_mixed(basis, mixing.fixed, 0, to_fixed_ = Matrix(basis.predictors + 1, basis.targets));
    for (Index i = 0; i < mixing.whitening.rows(); ++i) {
      for (const double entry : std::span(mixing.whitening[i], mixing.whitening.columns()))
        squared_inverse += square(entry);
    }
  }
  if (basis.absorbed > 0) {
    require(data.levels.count == std::ssize(basis.level_weights), "the fit absorbed an effect of ",
            basis.level_weights.size(), " levels, so each row needs its level");
    check_levels(data);
  }
  // u'u differs from I by the error of the cross-products, or by that of QR times the condition number.
  const double departure = std::max(spectrum.error, longest_zero(basis) * std::sqrt(squared_inverse));
  hat_rounding_ = spectrum.reaches_ols() ? 4 * departure : kInfinity;
  if (spectrum.spread) spread_ = on_centred_rows(basis, *spectrum.spread);
  if (!is_mostly_zeros(data.x) || basis.absorbed > 0) return;
  sparse_ = std::make_shared<const ShiftedRows>(centred_rows(data.x, basis));
  for (Matrix* map : {&to_f_, &to_fixed_}) sparse_->absorb_shift(*map);
  spread_.rows() > 0 ? sparse_->absorb_shift(spread_) : sparse_->absorb_shift(to_u_);
}

Projection TableRows::blank(Index rows) const {
  return {Matrix(rows, to_u_.columns()), Matrix(rows, targets()), Vector(rows),
          to_f_.empty() ? Matrix() : Matrix(rows, to_f_.columns()),
          Buffer<Index>(basis_.absorbed > 0 ? rows : 0)};
}

void TableRows::project(Index first, Index count, Projection& out, Matrix& block) const {
  const Index p = basis_.predictors, m = targets();
  const Selection rows = selection(data_, first, count);
  if (block.rows() < count) block = Matrix(count, block_columns(sparse_ ? without_x(data_) : data_));
  const Index ones = sparse_ ? 0 : p;  // their column in the block
  read_rows(sparse_ ? without_x(data_) : data_, rows, Ones::after_x,
            sparse_ ? basis_.centre.data() + p : origin_of(basis_), block[0], block.stride());
  const auto times = [&](const Matrix& map, Matrix& result, Update update = Update::assign) {
    if (!sparse_)
      return multiply({count, result.columns(), p + 1, rows_of(block), rows_of(map), into(result), update});
    for (Index i = 0; i < count && !result.empty(); ++i) {
      if (update == Update::assign) std::fill_n(result[i], result.stride(), 0.0);
      const double root = block[i][ones];
      if (root != 0) sparse_->add_product(rows[i], update == Update::subtract ? -root : root, map, result[i]);
    }
  };
  if (spread_.rows() > 0) {
    Matrix inner(count, spread_.width);
    for (Index i = 0; i < count; ++i) {
      const double root = block[i][ones];
      const auto add = [&](Index j, double value) { spread_.add_row(j, value, inner[i]); };
      if (root == 0) continue;
      if (sparse_) sparse_->for_row(rows[i], [&](Index j, double value) { add(j, root * value); });
      for (Index j = 0; j < p && !sparse_; ++j) add(j, block[i][j]);
      add(p, root);
    }
    multiply({count, to_u_.columns(), to_u_.rows(), rows_of(inner), rows_of(to_u_), into(out.u)});
  } else {
    times(to_u_, out.u);
  }
  const double share = basis_.intercept ? 1 / basis_.weight : 0;
  const double* const remainder = basis_.remainder.data() + p;
  for (Index i = 0; i < count; ++i) {
    const double* const row = block[i] + ones;  // √w, then y
    out.share[i] = square(row[0]) * share;
    for (Index t = 0; t < m; ++t) out.y[i][t] = row[1 + t] - row[0] * remainder[t];
  }
  if (basis_.absorbed > 0) {
    read_levels(data_, rows, out.level.data());
    for (Index i = 0; i < count; ++i) {
      const double weight = basis_.level_weights[out.level[i]];
      out.share[i] = weight > 0 ? square(block[i][p]) / weight : 0;
    }
  }
  if (to_f_.empty()) return;
  times(to_f_, out.f);
  times(to_fixed_, out.y, Update::subtract);
  for (Index i = 0; i < count; ++i) out.share[i] += out.predictors_share(i);
}

Projection StoredRows::blank(Index count) const {
  return {Matrix(count, rows.u.columns()), Matrix(count, targets()), Vector(count),
          rows.f.empty() ? Matrix() : Matrix(count, rows.f.columns())};
}

void StoredRows::project(Index first, Index count, Projection& out, Matrix&) const {
  for (Index i = 0; i < count; ++i) copy_row(rows, first + i, out, i);
}

void copy_row(const Projection& source, Index from, Projection& out, Index to) {
  for (Matrix Projection::* part : {&Projection::u, &Projection::y, &Projection::f}) {
    if (!(source.*part).empty()) std::copy_n((source.*part)[from], (source.*part).columns(), (out.*part)[to]);
  }
  out.share[to] = source.share[from];
  if (!source.level.empty()) out.level[to] = source.level[from];
}

}  // namespace ridgekit
