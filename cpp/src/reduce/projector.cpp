#include "reduce/projector.hpp"

#include <numeric>

#include "linalg/cholesky.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

constexpr Index kPlain = -1, kGone = -2;

// Solves Rx = tail in place, for the first `count` columns of R, which are the rows of `triangle`.
void substitute(const Matrix& triangle, Index count, double* tail) {
  for (Index f = count - 1; f >= 0; --f) {
    tail[f] /= triangle[f][f];
    for (Index i = 0; i < f; ++i) tail[i] -= tail[f] * triangle[f][i];
  }
}

}  // namespace

Projector::Projector(const Basis& basis, const Scaling& scaling, Buffer<Index> mixed,
                     const Matrix& mixed_vectors, Index width)
    : width_(width), row_of_(basis.predictors, kPlain) {
  terms_ = make_terms(basis, scaling, std::move(mixed),
                      [&] { return product(mixed_vectors, transpose(mixed_vectors)); });
  vectors_ = transposed_product(terms_.combinations, mixed_vectors);
  for (const Index j : terms_.mixed) row_of_[j] = kGone;
  for (Index s = terms_.unpenalized; s < std::ssize(terms_.slots); ++s) row_of_[terms_.slots[s]] = s;
  add_unpenalized(basis, scaling);
  tails_ = Matrix(basis.predictors + basis.targets, terms_.unpenalized);
}

void Projector::take_tail(double* vector, double* tail) const {
  for (Index f = 0; f < reflections.count(); ++f) tail[f] = std::exchange(vector[width_ - 1 - f], 0.0);
}

// Householder QR of F, a column at a time. One whose remainder is rounding depends on those before it.
void Projector::add_unpenalized(const Basis& basis, const Scaling& scaling) {
  const Index given = terms_.unpenalized;
  reflections = Reflections(std::min(given, width_), width_);
  triangle_ = Matrix(given, given);
  double offset_ratio = 1;
  for (const Index j : terms_.mixed)
    offset_ratio = std::max(offset_ratio, basis.norm[j] > 0 ? squared_offset_ratio(basis, j) : 0);
  const double zero =
      zero_length(std::sqrt(offset_ratio), static_cast<double>(given), static_cast<double>(basis.rows));

  for (Index next = 0; next < given; ++next) {
    if (next % 64 == 63) checkpoint();
    const Index done = reflections.count();
    double* const vector = vectors_[next];
    reflections.apply(vector);
    Vector weights(done);
    take_tail(vector, weights.data());
    std::ranges::copy(weights, triangle_[done]);
    substitute(triangle_, done, weights.data());
    const double size =
        std::sqrt(std::transform_reduce(weights.begin(), weights.end(), weights.begin(), 1.0));
    if (std::sqrt(std::transform_reduce(vector, vector + free(), vector, 0.0)) > zero * size) {
      reflections.add(vector);
      triangle_[done][done] = vector[free()];
    } else if (scaling.drops_dependent) {
      terms_.drop_unpenalized(done);
    } else if (basis.rows <= basis.unpenalized() + done + 1) {
      fail(Status::too_few_rows, "too few rows: ", basis.rows, " leave none beyond the ",
           basis.unpenalized() + given, " unpenalised terms");
    } else {
      std::vector<Index> columns;
      for (Index f = 0; f <= done; ++f) {
        if (f == done || std::abs(weights[f]) > kSixDigits * size) columns.push_back(terms_.slots[f]);
      }
      throw DependentColumns(std::move(columns));
    }
  }
  reflections.finish();
}

bool Projector::replace(Index predictor, bool in_z, double* vector) const {
  const Index row = row_of_[predictor];
  if (row == kPlain) return false;
  std::fill_n(vector, width_, 0.0);
  if (row == kGone) return true;
  // Slots have moved up by the unpenalised columns that were dropped, and their vectors have not.
  const double scale = in_z ? terms_.lengths[row - (triangle_.rows() - terms_.unpenalized)] : 1;
  for (Index i = 0; i < width_; ++i) vector[i] = scale * vectors_[row][i];
  return true;
}

void Projector::project(Matrix& rows, Index first, Index count, Index offset) {
  reflections.apply(rows, first, count);
  for (Index i = first; i < first + count && reflections.count() > 0; ++i)
    take_tail(rows[i], tails_[offset + i]);
}

Matrix Projector::take_tails(Matrix& rows, Index first, Index count) const {
  Matrix tails(count, reflections.count());
  reflections.apply(rows, first, count);
  for (Index i = 0; i < count; ++i) take_tail(rows[first + i], tails[i]);
  return tails;
}

void Projector::note(const Matrix& tails, std::span<const Index> predictors,
                     const std::function<double(Index)>& scale_of) {
  for (Index i = 0; i < tails.rows(); ++i) {
    for (Index f = 0; f < tails.columns(); ++f)
      tails_[predictors[i]][f] = scale_of(predictors[i]) * tails[i][f];
  }
}

// (F'F)⁻¹F'x = R⁻¹Q'x, and R⁻¹ is a square root of (F'F)⁻¹.
void Projector::finish(Basis& basis, const Scaling& scaling, bool in_z) const {
  finish_basis(basis, scaling, terms_);
  const Index q = terms_.unpenalized, order = basis.order(), m = basis.targets;
  Matrix upper(q, q), right(q, order + m + q);
  for (Index f = 0; f < q; ++f) {
    for (Index i = 0; i <= f; ++i) upper[i][f] = triangle_[f][i];
    for (Index c = 0; c < order; ++c) right[f][c] = tails_[basis.active[c]][f] / (in_z ? basis.length[c] : 1);
    for (Index t = 0; t < m; ++t) right[f][order + t] = tails_[basis.predictors + t][f];
    right[f][order + m + f] = 1;
  }
  Matrix work = augment(upper, right);
  back_substitute(work);
  set_mixing(basis, terms_, right_part(work, right.columns()));
}

}  // namespace ridgekit
