#include "reduce/sparse_operator.hpp"

#include "model/row_count.hpp"
#include "model/terms.hpp"
#include "rows/copies.hpp"
#include "rows/levels.hpp"

namespace ridgekit {
namespace {

// A penalised category is recoded by I + aJ, which needs no matrix however many its levels.
bool is_category(const Scaling& scaling, const Recoding& recoding) {
  if (!recodes(scaling) || !recoding.matrix.empty() || recoding.columns.empty()) return false;
  const std::vector<Index>& groups = scaling.penalty->scale_groups;
  const auto group_of = [&](Index j) { return j < std::ssize(groups) ? groups[j] : -1; };
  const Index first = recoding.columns[0], group = group_of(first);
  return group >= 0 && penalty_factor(scaling, first) > 0 &&
         std::ranges::count(groups, group) == std::ssize(recoding.columns) &&
         std::ranges::all_of(recoding.columns, [&](Index j) { return group_of(j) == group; });
}

// The same penalty, as if those categories were plain columns.
Penalty without_categories(const Scaling& scaling) {
  if (!scaling.penalty) return {};
  Penalty rest{scaling.penalty->factors, {}, scaling.penalty->scale_groups};
  for (const Recoding& recoding : scaling.penalty->recodings) {
    if (is_category(scaling, recoding)) {
      for (const Index j : recoding.columns) rest.scale_groups[j] = -1;
    } else {
      rest.recodings.push_back(recoding);
    }
  }
  return rest;
}

RowGroups levels_of(const Data& data, const WeightedRows& present) {
  if (data.levels.count == 0) return {};
  check_levels(data);
  Buffer<Index> codes(present.rows.size());
  read_levels(data, Selection::of(present.rows), codes.data());
  return {std::move(codes), data.levels.count, present.weights};
}

}  // namespace

Index count_dense_columns(const Scaling& scaling, Index predictors) {
  const Penalty rest = without_categories(scaling);
  return std::ssize(mixed_columns({.scale = scaling.scale, .penalty = &rest}, predictors));
}

SparseOperator::SparseOperator(const Data& data, const Scaling& scaling)
    : basis(sparse_basis(data, scaling)), data_(data), present_(present_rows(data)) {
  require(data.levels.count == 0 || scaling.intercept, "absorbing an effect needs the intercept");
  const Penalty penalty = without_categories(scaling);
  const Scaling rest{scaling.scale, scaling.intercept, nullptr, &penalty};
  Vector recoded_lengths = set_terms(rest);
  choose_columns(scaling, rest);
  columns_ = SparseColumns(data.x, basis, present_, predictors_);
  scale_categories(scaling);

  if (data.levels.count == 0 && basis.rows <= kCountedRowsPerColumn * columns()) {
    if (Buffer<Index> originals = find_copies(data.x, present_.rows); !originals.empty())
      copies_ = RowGroups(std::move(originals), basis.rows, present_.weights);
  }
  is_wide = distinct_rows() - basis.unpenalized() < columns();
  normalize(std::move(recoded_lengths));
  if (is_wide && categories_.empty() && recoded_.empty()) outer_ = OuterProducts(columns_, scales_);
}

// Sets the mixed columns and the levels, and finishes the basis. Returns the lengths of the recoded columns.
Vector SparseOperator::set_terms(const Scaling& rest) {
  const Buffer<Index> mixed = mixed_columns(rest, basis.predictors);
  const Index count = std::ssize(mixed);
  SparseColumns own = count > 0 ? SparseColumns(data_.x, basis, present_, mixed) : SparseColumns();
  const auto in_own_units = [&](Matrix at_unit_length) {
    scale_rows(at_unit_length, [&](Index i) { return 1 / unit_of(basis, mixed[i]); });
    return at_unit_length;
  };
  const Terms terms = make_terms(basis, count > 0 ? rest : Scaling{}, mixed, [&] {
    Matrix identity(count, count);
    for (Index i = 0; i < count; ++i) identity[i][i] = basis.norm[mixed[i]] > 0;
    return products_of(own, in_own_units(std::move(identity)));
  });
  RowGroups levels = levels_of(data_, present_);
  basis.level_weights = levels.weights;
  basis.absorbed = levels.occupied();
  basis.penalized_alike &= levels.empty();
  finish_basis(basis, rest, terms);
  basis.mixing.columns = mixed;
  basis.mixing.divisors = terms.divisors;

  const Index q = terms.unpenalized, slots = std::ssize(terms.slots);
  const Matrix combinations = in_own_units(terms.combinations);
  unpenalized_ =
      Unpenalized(std::move(levels), std::move(own), slice_columns(combinations, 0, q), terms.slots);
  if (slots > q) recoded_ = slice_columns(combinations, q, slots - q);
  recoded_slots_.assign(terms.slots.begin() + q, terms.slots.end());
  for (Index i = 0; i < recoded_.rows(); ++i) {
    for (Index s = q; s < slots; ++s) recoded_[i][s - q] *= terms.lengths[s];
  }
  return Vector(terms.lengths.begin() + q, terms.lengths.end());
}

// A category keeps the dummies of its levels that have no rows, since they get the mean effect.
void SparseOperator::choose_columns(const Scaling& scaling, const Scaling& rest) {
  std::vector<bool> taken(basis.predictors);
  for (const Index j : basis.mixing.columns) taken[j] = true;
  std::vector<const Recoding*> recodings;
  for (Index r = 0; scaling.penalty && r < std::ssize(scaling.penalty->recodings); ++r) {
    const Recoding& recoding = scaling.penalty->recodings[r];
    if (!is_category(scaling, recoding) || penalty_factor(rest, recoding.columns[0]) == kInfinity) continue;
    recodings.push_back(&recoding);
    categories_.push_back({std::ssize(predictors_), std::ssize(recoding.columns), {}});
    for (const Index j : recoding.columns) predictors_.push_back(j), taken[j] = true;
  }
  scales_.assign(predictors_.size(), 0.0);
  for (Index i = 0; i < basis.order(); ++i) {
    if (const Index j = basis.active[i]; !taken[j])
      predictors_.push_back(j), scales_.push_back(basis.length[i] / basis.norm[j]);
  }
  if (!recoded_.empty())
    predictors_.insert(predictors_.end(), basis.mixing.columns.begin(), basis.mixing.columns.end());

  Buffer<Index> place(categories_.empty() ? 0 : basis.predictors, -1);
  for (Index c = 0; c < std::ssize(predictors_) && !place.empty(); ++c) place[predictors_[c]] = c;
  for (Index r = 0; r < std::ssize(recodings); ++r) {
    for (const Index j : recodings[r]->whole) {
      if (place[j] < 0) place[j] = std::ssize(predictors_), predictors_.push_back(j);
      categories_[r].whole.push_back(place[j]);
    }
  }
}

// A category's columns share the root mean square of their lengths, as in make_terms(). They are orthonormal
// contrasts of its L levels' columns, so their squares total those of the levels, less 1 / L of their sum's.
// They span as much as those levels, and at most L − 1.
void SparseOperator::scale_categories(const Scaling& scaling) {
  for (const Category& category : categories_) {
    const auto& [first, count, whole] = category;
    const std::span dummies(predictors_.data() + first, count);
    Vector slopes(columns_.columns(), 0.0);
    const auto squared_length = [&] {
      const Vector sum = columns_.times(slopes);
      return dot(sum, sum);
    };
    for (const Index c : whole) slopes[c] = 1;
    const double of_whole = whole.empty() ? 0 : squared_length();
    category.add_to(slopes, -1.0);
    const double of_reference = squared_length();
    double squares = of_reference, spanned = -1;
    for (const Index j : dummies) squares += square(basis.norm[j]), spanned += basis.norm[j] > 0;
    for (const double part : {of_reference, of_whole})
      spanned += part > kClearOfRounding * kEpsilon * squares;
    spanned = std::min(spanned, static_cast<double>(count));
    squares -= of_whole / static_cast<double>(count + 1);
    if (spanned <= 0) continue;
    const double norm = std::sqrt(squares / spanned),
                 scale = length_of(basis, scaling, dummies[0], norm) / norm;
    std::fill_n(scales_.begin() + first, count, scale);
    for (const Index j : dummies) {
      if (basis.norm[j] > 0)
        basis.length[std::ranges::lower_bound(basis.active, j) - basis.active.begin()] =
            scale * basis.norm[j];
    }
  }
}

void SparseOperator::normalize(Vector recoded_lengths) {
  if (is_wide) {
    diagonal = columns_.row_squares(scales_);
    for (double& entry : diagonal)
      entry += dot(recoded_lengths, recoded_lengths) / static_cast<double>(basis.rows);
  } else {
    for (Index c = 0; c < std::ssize(scales_); ++c)
      diagonal.push_back(square(scales_[c] * basis.norm[predictors_[c]]));
    for (const double length : recoded_lengths) diagonal.push_back(square(length));
  }
  Vector positive = diagonal;
  std::erase(positive, 0.0);
  if (positive.empty()) return;
  const auto median = positive.begin() + std::ssize(positive) / 2;
  std::ranges::nth_element(positive, median);
  unit = *median;
  for (double& entry : diagonal) entry /= unit;
  for (double& scale : scales_) scale /= std::sqrt(unit);
  scale_rows(recoded_, [&](Index) { return 1 / std::sqrt(unit); });
}

// From products with two axes at a time.
Matrix SparseOperator::system_at(std::span<const Index> chosen, const Report& report) const {
  const Index count = std::ssize(chosen);
  Matrix system(count, count);
  for (Index first = 0; first < count; first += Pair::kLanes) {
    checkpoint();
    report(static_cast<double>(first) / static_cast<double>(count));
    const Index lanes = std::min(Pair::kLanes, count - first);
    Buffer<Pair> axes(order(), 0.0);
    for (Index lane = 0; lane < lanes; ++lane) axes[chosen[first + lane]].lane[lane] = 1;
    const Buffer<Pair> products = system_times(axes);
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index i = 0; i < count; ++i) system[first + lane][i] = products[chosen[i]].lane[lane];
    }
  }
  return system;
}

std::pair<CompressedMatrix, Vector> SparseOperator::long_columns(Index most) const {
  constexpr double kLong = 2;  // in squared length, where the typical eigenvalue is 1
  const auto squares = [&](Index c) { return square(scales_[c] * basis.norm[predictors_[c]]); };
  Buffer<Index> chosen;
  for (Index c = 0; c < std::ssize(scales_); ++c) {
    if (squares(c) > kLong) chosen.push_back(c);
  }
  if (chosen.empty()) return {};
  most = std::min(std::ssize(chosen), most);
  std::ranges::partial_sort(chosen, chosen.begin() + most, std::greater(), squares);
  chosen.resize(most);
  return {columns_.transposed(chosen, columns_.entries_per_column()), gather(scales_, chosen)};
}

Vector SparseOperator::centred_target(Index t) const {
  const Index j = basis.predictors + t;
  Vector y(basis.rows, 0.0);
  if (basis.norm[j] == 0) return y;
  linalg_kernels().load(some_columns(data_.y, t), Selection::of(present_.rows), &basis.centre[j], y.data(),
                        1);
  for (Index i = 0; i < basis.rows; ++i) y[i] = (y[i] - basis.remainder[j]) * columns_.roots()[i];
  return y;
}

Vector SparseOperator::target(Index t) const {
  Vector y = centred_target(t);
  unpenalized_.project_out(y);
  unpenalized_.project_out(y);  // again, since they may have been nearly all of it
  return y;
}

double SparseOperator::finish(const Vector& b, Index t, double* slopes, double* effects) const {
  const Vector penalized = stretch(b);
  for (Index c = 0; c < std::ssize(penalized); ++c) slopes[predictors_[c]] = penalized[c] + 0.0;  // never −0
  Vector residuals = centred_target(t);
  add_multiple(residuals, -1.0, columns_.times(penalized));
  const Vector free = unpenalized_.take_slopes(residuals);
  for (Index i = 0; i < std::ssize(free); ++i) slopes[basis.mixing.columns[i]] += free[i];
  std::ranges::copy(unpenalized_.levels.means(residuals), effects);
  unpenalized_.levels.remove_means(residuals);
  return dot(residuals, residuals);
}

}  // namespace ridgekit
