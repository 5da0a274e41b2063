// Rows in the spectrum's coordinates, u = √w z E Λ^−½. Over the fitted rows the columns of u are
// orthonormal, and the hat matrix at any k is u diag(δ) u', plus the unpenalised columns' part.
#pragma once

#include <memory>
#include <numeric>

#include "ridgekit/data.hpp"
#include "ridgekit/spectrum.hpp"
#include "rows/compressed.hpp"
#include "tolerances.hpp"

namespace ridgekit {

class ShiftedRows;

struct Projection {
  Matrix u;
  Matrix y;       // centred and weighted
  Vector share;   // the unpenalised columns' part of the leverage: w / Σw for an intercept, plus ‖f‖²
  Matrix f = {};  // the row in orthonormal columns that span the unpenalised predictors, if there are any
  Buffer<Index> level = {};  // if an effect is absorbed. Then Σw is over the level

  double predictors_share(Index row) const {
    return f.empty() ? 0 : std::transform_reduce(f[row], f[row] + f.columns(), f[row], 0.0);
  }
};

// Copies row `from` of one projection to row `to` of another, or of the same.
void copy_row(const Projection& source, Index from, Projection& out, Index to);

class RowSource {
 public:
  virtual Index size() const = 0;
  virtual Index targets() const = 0;
  // Room for this many rows.
  virtual Projection blank(Index rows) const = 0;
  // `out` has room for `count` rows. `scratch` is the calling thread's own, and may be empty.
  virtual void project(Index first, Index count, Projection& out, Matrix& scratch) const = 0;
  // How long rounding alone may make a row of the OLS hat matrix, its diagonal entry aside. Infinite if the
  // spectrum does not reach OLS.
  virtual double hat_rounding() const = 0;

 protected:
  ~RowSource() = default;
};

// Projects the caller's rows as they are asked for. The arguments must outlive it.
class TableRows final : public RowSource {
 public:
  TableRows(const Data& data, const Basis& basis, const Spectrum& spectrum);

  Index size() const override { return data_.size(); }
  Index targets() const override { return data_.y.columns; }
  Projection blank(Index rows) const override;
  void project(Index first, Index count, Projection& out, Matrix& scratch) const override;
  double hat_rounding() const override { return hat_rounding_; }

 private:
  const Data& data_;
  const Basis& basis_;
  Matrix to_u_, to_f_, to_fixed_;  // from [X − centre, 1]; the last gives y's part in F
  CompressedMatrix spread_;        // if the spectrum has one, this comes before to_u_
  double hat_rounding_;
  std::shared_ptr<const ShiftedRows> sparse_;  // if X is multiplied by its nonzeros alone
};

// Rows whose u came straight from a decomposition.
class StoredRows final : public RowSource {
 public:
  explicit StoredRows(Projection projection) : rows(std::move(projection)) {}

  Index size() const override { return rows.u.rows(); }
  Index targets() const override { return rows.y.columns(); }
  Projection blank(Index count) const override;
  void project(Index first, Index count, Projection& out, Matrix& scratch) const override;
  double hat_rounding() const override { return kSixDigits; }

  Projection rows;
};

}  // namespace ridgekit
