#include "model/moments.hpp"

#include "linalg/dense.hpp"
#include "model/row_count.hpp"
#include "rows/checks.hpp"
#include "rows/row_factor.hpp"
#include "rows/sparse_rows.hpp"

namespace ridgekit {
namespace {

void check_same_columns(const Moments& moments, Index predictors, Index targets) {
  require(predictors == moments.predictors && targets == moments.targets, "the Moments have ",
          moments.predictors, " columns in X and ", moments.targets, " in y, but the new rows have ",
          predictors, " and ", targets);
}

Index room_for_rows(const Moments& moments) {
  return kCountedRowsPerColumn * moments.predictors - moments.rows;
}

void keep(Moments& moments, const Data& data) {
  check_values(data);
  const WeightedRows present = present_rows(data);
  const Index count = std::ssize(present.rows), m = moments.targets;
  if (count == 0) return;
  const bool sparse = is_mostly_zeros(data.x);
  const Index first_y = sparse ? 0 : moments.predictors;
  KeptChunk chunk{Matrix::uninitialized(count, first_y + m + 1), {sparse ? moments.predictors : 0}};
  Matrix& dense = chunk.dense;
  const Selection rows = count == data.size() ? selection(data, 0, count) : Selection::of(present.rows);
  sparse ? append_rows(data.x, rows, chunk.x)
         : linalg_kernels().load(data.x, rows, nullptr, dense[0], dense.stride());
  linalg_kernels().load(data.y, rows, nullptr, dense[0] + first_y, dense.stride());
  for (Index i = 0; i < count; ++i) dense[i][first_y + m] = present.weights[i];
  moments.chunks.push_back(std::make_shared<const KeptChunk>(std::move(chunk)));
  moments.rows += count;
}

// They stay sparse if all are.
std::shared_ptr<const KeptChunk> joined(const Moments& moments) {
  if (moments.chunks.size() == 1) return moments.chunks[0];
  const Index p = moments.predictors, rest = moments.targets + 1;
  const bool sparse = !moments.chunks.empty() && std::ranges::all_of(moments.chunks, &KeptChunk::is_sparse);
  const Index first_y = sparse ? 0 : p;
  KeptChunk all{Matrix::uninitialized(moments.rows, first_y + rest), {sparse ? p : 0}};
  for (Index next = 0; const auto& chunk : moments.chunks) {
    const KeptRows kept(chunk, p);
    const Table& x = kept.data().x;
    sparse ? append_rows(x, {.count = x.rows}, all.x)
           : linalg_kernels().load(x, {.count = x.rows}, nullptr, all.dense[next], all.dense.stride());
    for (Index i = 0; i < x.rows; ++i)
      std::copy_n(chunk->dense[i] + chunk->dense.columns() - rest, rest, all.dense[next++] + first_y);
  }
  return std::make_shared<const KeptChunk>(std::move(all));
}

void add_rows(RowFactor& factor, const Data& data) {
  // The larger part sets the shift, since it is likely to be the nearer to the joint mean.
  if (data.size() > factor.rows) move_shift(factor, typical_row(data).data());
  if (absorb(factor, data).negative || !(factor.weight() < kInfinity)) refuse_values(data);
  const Vector squares = centred_squares(factor);
  for (Index j = 0; j < std::ssize(squares); ++j) check_range(data, j, squares[j], factor.shift[j]);
}

RowFactor factor_of(const Moments& moments) {
  if (!moments.keeps_rows()) return moments.factor;
  RowFactor factor(moments.predictors, moments.targets);
  if (moments.rows > 0) add_rows(factor, KeptRows(moments).data());
  return factor;
}

void replace_rows(Moments& moments, RowFactor factor) {
  moments.rows = factor.rows;
  moments.chunks.clear();
  moments.factor = std::move(factor);
}

}  // namespace

KeptRows::KeptRows(const Moments& moments) : KeptRows(joined(moments), moments.predictors) {}

KeptRows::KeptRows(std::shared_ptr<const KeptChunk> rows, Index predictors)
    : rows_(std::move(rows)), x_(rows_->x.view()) {
  const Matrix& dense = rows_->dense;
  const Index first_y = rows_->is_sparse() ? 0 : predictors, last = dense.columns() - 1;
  data_ = {rows_->is_sparse() ? Table{.rows = dense.rows(), .columns = predictors, .sparse = &x_}
                              : view(dense, 0, predictors),
           view(dense, first_y, last - first_y), view(dense, last, 1)};
  x_.has_tiny_values = has_tiny_values(rows_->x.values);
}

Moments::Moments(Index predictors, Index targets) : predictors(predictors), targets(targets) {
  require(predictors > 0 && targets >= 0, "X has no columns");
  if (predictors > kMaxOrder)
    fail(Status::too_large, "Moments of ", predictors, " columns are too large: the limit is ", kMaxOrder);
}

void Moments::update(const Data& data, const Execution& execution) {
  const ExecutionScope scope(execution);
  if (predictors == 0) {
    Moments first(data.x.columns, data.y.columns);
    first.update(data, execution);
    *this = std::move(first);
    return;
  }
  require(data.levels.count == 0, "Moments cannot absorb an effect; give its dummies as unpenalised columns");
  check_same_columns(*this, data.x.columns, data.y.columns);
  if (data.size() == 0) return;
  check_shapes(data);
  if (keeps_rows() && !has_more_rows_than(data, room_for_rows(*this))) return keep(*this, data);
  RowFactor sum = factor_of(*this);
  add_rows(sum, data);
  replace_rows(*this, std::move(sum));
}

Moments Moments::of_targets(std::span<const Index> kept) const {
  for (const Index t : kept) require(t >= 0 && t < targets, "there is no target ", t, " among ", targets);
  // The columns before the targets, the kept targets, and `after` more.
  const auto columns = [&](Index before, Index after) {
    Buffer<Index> list(before);
    std::iota(list.begin(), list.end(), 0);
    for (const Index t : kept) list.push_back(before + t);
    if (after > 0) list.push_back(before + targets);
    return list;
  };
  Moments result = *this;
  result.targets = std::ssize(kept);
  for (auto& chunk : result.chunks)
    chunk = std::make_shared<const KeptChunk>(
        KeptChunk{gather_columns(chunk->dense, columns(chunk->is_sparse() ? 0 : predictors, 1)), chunk->x});
  if (keeps_rows()) return result;
  result.factor.targets = result.targets;
  result.factor.shift = gather(factor.shift, columns(predictors, 0));
  result.factor.triangle = gather_columns(factor.triangle, columns(1 + predictors, 0));
  result.factor.rss = gather(factor.rss, kept);
  return result;
}

Moments& Moments::operator+=(const Moments& other) {
  if (other.predictors == 0) return *this;
  if (predictors == 0) return *this = other;
  check_same_columns(*this, other.predictors, other.targets);
  if (keeps_rows() && other.keeps_rows() && other.rows <= room_for_rows(*this)) {
    const auto more = other.chunks;  // a copy, since `other` may be this
    chunks.insert(chunks.end(), more.begin(), more.end());
    rows += other.rows;
    return *this;
  }
  RowFactor sum = factor_of(*this), more = factor_of(other);
  merge(sum, more);
  replace_rows(*this, std::move(sum));
  return *this;
}

}  // namespace ridgekit
