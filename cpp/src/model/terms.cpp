#include "model/terms.hpp"

#include <map>
#include <numeric>

#include "linalg/cholesky.hpp"
#include "linalg/eigen.hpp"
#include "runtime/message.hpp"

namespace ridgekit {
namespace {

Index group_of(const Scaling& scaling, Index predictor) {
  const std::vector<Index>& groups = scaling.penalty->scale_groups;
  return scaling.scale != Scale::none && predictor < std::ssize(groups) ? groups[predictor] : -1;
}

Index place_in(const Buffer<Index>& sorted, Index value) {
  return std::ranges::lower_bound(sorted, value) - sorted.begin();
}

// Each recoded column, in its own units, as a combination of the mixed ones at unit length.
Matrix recoded_columns(const Basis& basis, const Scaling& scaling, const Buffer<Index>& mixed) {
  Matrix result(std::ssize(mixed), std::ssize(mixed));
  for (Index i = 0; i < result.rows(); ++i) result[i][i] = unit_of(basis, mixed[i]);
  if (!recodes(scaling)) return result;
  for (const auto& [columns, matrix, whole] : scaling.penalty->recodings) {
    Buffer<Index> places;
    for (const Index j : columns) places.push_back(place_in(mixed, j));
    const double common = category_coupling(std::ssize(columns));
    for (const double* entry = matrix.data(); const Index i : places) {
      for (const Index j : places)
        result[i][j] = (matrix.empty() ? common + (i == j) : *entry++) * unit_of(basis, mixed[i]);
    }
    for (const Index i : whole) {
      for (const Index j : places)
        result[place_in(mixed, i)][j] += whole_coupling(std::ssize(columns)) * unit_of(basis, i);
    }
  }
  return result;
}

// The products were taken about each level's means, but scales are those of the columns as a whole.
void add_between_levels(const Basis& basis, const Buffer<Index>& mixed, Matrix& products) {
  Matrix offsets(std::ssize(basis.level_weights), std::ssize(mixed));
  for (Index level = 0; level < offsets.rows(); ++level) {
    for (Index i = 0; i < offsets.columns(); ++i) {
      const Index j = mixed[i];
      if (basis.norm[j] > 0)
        offsets[level][i] = std::sqrt(basis.level_weights[level]) *
                            (basis.level_means[level][j] - basis.centre[j]) / basis.norm[j];
    }
  }
  if (!offsets.empty()) add(products, transposed_product(offsets, offsets));
}

// Columns that share a scale. A level without rows leaves them dependent. They are then rotated to their
// principal axes, which does not change the penalty, and the null axes go: the group is as if it never had
// that level.
struct Group {
  Matrix columns;  // as combinations of the mixed ones
  double squares;  // their total
};

Group without_null_axes(Matrix columns, const Matrix& products) {
  const Matrix own = transposed_product(columns, product(products, columns));
  Vector sizes(own.rows(), 0.0);
  linalg_kernels().add_squares(columns[0], columns.rows(), 0, columns.columns(), columns.stride(),
                               sizes.data());
  const double null = kClearOfRounding * kEpsilon * std::reduce(sizes.begin(), sizes.end());
  double squares = 0;
  for (Index i = 0; i < own.rows(); ++i) squares += own[i][i];
  if (!(squares > null)) return {Matrix(columns.rows(), 0), 0};
  if (dependent_columns(own, null).empty()) return {std::move(columns), squares};
  Eigensystem axes = eigensystem(own, nullptr, Matrix(own.rows(), 0), true);
  axes.keep(std::ranges::count_if(axes.values, [=](double value) { return value > null; }));
  return {product(columns, transpose(axes.vectors)), squares};
}

// Places among the mixed columns, for each set that shares a scale. The unpenalised come first.
std::vector<Buffer<Index>> scale_sets(const Scaling& scaling, const Buffer<Index>& mixed) {
  std::map<std::pair<bool, Index>, Buffer<Index>> sets;
  for (Index i = 0; i < std::ssize(mixed); ++i) {
    const Index group = group_of(scaling, mixed[i]);
    const double factor = penalty_factor(scaling, mixed[i]);
    if (factor < kInfinity) sets[{factor > 0, group < 0 ? i : std::ssize(mixed) + group}].push_back(i);
  }
  std::vector<Buffer<Index>> ordered;
  for (auto& entry : sets) ordered.push_back(std::move(entry.second));
  return ordered;
}

}  // namespace

void Penalty::add_category(Index first, Index count) {
  require(first >= 0 && count > 0, "a category needs at least one column, from column 0 on");
  Recoding& recoding = recodings.emplace_back(std::vector<Index>(count), std::vector<double>());
  std::iota(recoding.columns.begin(), recoding.columns.end(), first);
  const Index label = scale_groups.empty() ? 0 : std::ranges::max(scale_groups) + 1;
  scale_groups.resize(std::max(std::ssize(scale_groups), first + count), -1);
  std::fill_n(scale_groups.begin() + first, count, label);
}

void check_penalty(const Penalty& penalty, Index predictors) {
  const auto& [factors, recodings, groups] = penalty;
  require(factors.empty() || std::ssize(factors) == predictors, "the penalty has ", factors.size(),
          " factors, but X has ", predictors, " columns");
  for (const double factor : factors) {
    const bool moderate = factor >= kLeastFactor && factor <= 1 / kLeastFactor;
    require(factor == 0 || moderate || factor == kInfinity, "a penalty factor must be 0, infinity, or from ",
            kLeastFactor, " to ", 1 / kLeastFactor, "; got ", factor);
  }
  require(std::ssize(groups) <= predictors, "the penalty's scale groups go past X's ", predictors,
          " columns");
  std::map<Index, double> factor_of_group;
  for (Index j = 0; j < std::ssize(groups) && !factors.empty(); ++j) {
    require(groups[j] < 0 || factor_of_group.try_emplace(groups[j], factors[j]).first->second == factors[j],
            "columns that share a scale must have the same penalty factor, unlike column ", j);
  }
  std::vector<bool> recoded(recodings.empty() ? 0 : predictors), is_dummy = recoded;
  for (const auto& [columns, matrix, whole] : recodings) {
    require((matrix.empty() || matrix.size() == columns.size() * columns.size()) &&
                std::ranges::all_of(matrix, [](double entry) { return std::isfinite(entry); }),
            "a recoding of ", columns.size(), " columns needs a finite square matrix of that order");
    require(!columns.empty(), "a recoding needs a column");
    for (const Index j : whole) {
      require(matrix.empty() && j >= 0 && j < predictors, "a recoding's whole names column ", j,
              ", but X lacks that or the recoding has a matrix");
    }
    for (const Index j : columns) {
      require(j >= 0 && j < predictors && !recoded[j], "a recoding names column ", j,
              ", which X lacks or another recoding has");
      recoded[j] = true;
      is_dummy[j] = matrix.empty();
    }
  }
  for (const Recoding& recoding : recodings) {
    for (const Index j : recoding.whole) require(!is_dummy[j], "column ", j, " is both a dummy and a whole");
  }
}

bool recodes(const Scaling& scaling) {
  const Penalty* penalty = scaling.penalty;
  return penalty && scaling.scale != Scale::none &&
         !(penalty->recodings.empty() && penalty->scale_groups.empty());
}

Buffer<Index> mixed_columns(const Scaling& scaling, Index predictors) {
  Buffer<Index> mixed;
  if (!scaling.penalty) return mixed;
  mixed.reserve(kPadding);
  for (Index j = 0; j < predictors; ++j) {
    if (penalty_factor(scaling, j) == 0 || group_of(scaling, j) >= 0) mixed.push_back(j);
  }
  if (!recodes(scaling)) return mixed;
  for (const Recoding& recoding : scaling.penalty->recodings) {
    mixed.insert(mixed.end(), recoding.columns.begin(), recoding.columns.end());
    mixed.insert(mixed.end(), recoding.whole.begin(), recoding.whole.end());
  }
  std::ranges::sort(mixed);
  mixed.erase(std::unique(mixed.begin(), mixed.end()), mixed.end());
  return mixed;
}

Terms make_terms(const Basis& basis, const Scaling& scaling, Buffer<Index> mixed,
                 const std::function<Matrix()>& products_of) {
  const Index count = std::ssize(mixed);
  Terms terms{std::move(mixed), {}, 0, Matrix(count, count), {}, Vector(count, 0.0)};
  terms.slots.reserve(count);
  terms.lengths.reserve(count);
  if (!recodes(scaling)) {  // the unpenalised columns, as they are
    for (Index i = 0; i < count; ++i) {
      if (basis.norm[terms.mixed[i]] == 0) continue;
      terms.combinations[i][terms.unpenalized++] = 1;
      terms.slots.push_back(terms.mixed[i]);
      terms.lengths.push_back(length_of(basis, scaling, terms.mixed[i], basis.norm[terms.mixed[i]]));
      terms.divisors[i] = basis.norm[terms.mixed[i]] / terms.lengths.back();
    }
    return terms;
  }

  const Matrix recoded = recoded_columns(basis, scaling, terms.mixed);
  Matrix products = products_of();
  add_between_levels(basis, terms.mixed, products);
  for (const Buffer<Index>& set : scale_sets(scaling, terms.mixed)) {
    const auto [columns, squares] = without_null_axes(gather_columns(recoded, set), products);
    if (columns.columns() == 0) continue;
    // The root mean square of their lengths stands for each one's.
    const Index first = terms.mixed[set[0]];
    const double norm = std::sqrt(squares / static_cast<double>(columns.columns()));
    const double length = length_of(basis, scaling, first, norm);
    for (const Index i : set) terms.divisors[i] = norm / length;
    for (Index c = 0; c < columns.columns(); ++c) {
      for (Index i = 0; i < count; ++i) terms.combinations[i][terms.slots.size()] = columns[i][c] / norm;
      terms.slots.push_back(terms.mixed[set[c]]);
      terms.lengths.push_back(length);
      terms.unpenalized += penalty_factor(scaling, first) == 0;
    }
  }
  return terms;
}

void Terms::drop_unpenalized(Index which) {
  for (Index i = 0; i < combinations.rows(); ++i)
    std::shift_left(combinations[i] + which, combinations[i] + slots.size(), 1);
  slots.erase(slots.begin() + which);
  lengths.erase(lengths.begin() + which);
  --unpenalized;
}

void finish_basis(Basis& basis, const Scaling& scaling, const Terms& terms) {
  Vector lengths(basis.predictors);
  for (Index j = 0; j < basis.predictors; ++j)
    lengths[j] = is_used(basis, scaling, j) ? length_of(basis, scaling, j, basis.norm[j]) : 0;
  for (const Index j : terms.mixed) lengths[j] = 0;
  for (Index s = terms.unpenalized; s < std::ssize(terms.slots); ++s)
    lengths[terms.slots[s]] = terms.lengths[s];
  basis.active.clear();
  basis.length.clear();
  for (Index j = 0; j < basis.predictors; ++j) {
    if (lengths[j] > 0) basis.active.push_back(j), basis.length.push_back(lengths[j]);
  }
  basis.mixing.unpenalized.assign(terms.slots.begin(), terms.slots.begin() + terms.unpenalized);
  std::ranges::sort(basis.mixing.unpenalized);
  check_free_rows(basis);
}

// At Z's unit-length coefficients c, the unpenalised new columns have the coefficients (F'F)⁻¹F'(y − Z₁c).
void set_mixing(Basis& basis, const Terms& terms, Matrix coefficients) {
  const Index order = basis.order(), m = basis.targets, q = terms.unpenalized,
              count = std::ssize(terms.mixed);
  for (Index f = 0; f < q; ++f) {
    for (double& entry : std::span(coefficients[f], order)) entry = -entry;
  }
  Matrix all(count, order + m + q);
  if (q > 0)
    multiply({count, all.columns(), q, rows_of(terms.combinations), rows_of(coefficients), into(all)});
  for (Index s = q; s < std::ssize(terms.slots); ++s) {
    const Index column = place_in(basis.active, terms.slots[s]);
    for (Index i = 0; i < count; ++i) all[i][column] += terms.combinations[i][s];
  }

  Mixing& mixing = basis.mixing;
  mixing.noise = Vector(order);
  for (Index c = 0; c < order; ++c)
    mixing.noise[c] = std::ranges::binary_search(terms.mixed, basis.active[c])
                          ? 0
                          : squared_offset_ratio(basis, basis.active[c]);
  for (Index i = 0; i < count; ++i) {
    const double norm = basis.norm[terms.mixed[i]],
                 ratio = norm > 0 ? squared_offset_ratio(basis, terms.mixed[i]) : 0;
    for (Index c = 0; c < order; ++c) mixing.noise[c] += square(all[i][c]) * ratio;
  }
  mixing.columns = terms.mixed;
  mixing.divisors = terms.divisors;
  mixing.slopes = slice_columns(all, 0, order);
  mixing.fixed = slice_columns(all, order, m);
  mixing.whitening = slice_columns(all, order + m, q);
}

}  // namespace ridgekit
