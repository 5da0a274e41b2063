// The thresholds here are statistical, not numerical. They come from real tables, on which looser ones shrank
// true identities, such as shares that sum to 1.
#include "model/row_count.hpp"

#include <cmath>

#include "rows/copies.hpp"
#include "rows/rows.hpp"
#include "tolerances.hpp"

namespace ridgekit {
namespace {

// A bootstrap keeps 63% of the rows, and seldom under 40%.
constexpr double kLeastKeptShare = 0.4;
// With rows to spare, an exact fit is believed unless the rank is this near to them.
constexpr double kLeastTallShare = 0.8;
// Relative lengths below these may be the rounding of stored data: for an sd of 1, three decimals and two.
// Wide data can be given the benefit of more doubt, since they have no OLS fit to lose.
constexpr double kTallRounding = 1e-3, kWideRounding = 1e-2;
// The same for float32, or six decimals with an sd from 0.01.
constexpr double kFineRounding = 1e-4;

// Whether this many distinct rows among n are a sample that was copied, and not a few cells that determine y.
// Columns that could interpolate them make copies matter however many there are.
bool are_copies(double distinct, double n, double p) {
  if (distinct < 10) return distinct >= 5 && p >= 2 * distinct;
  return distinct >= kLeastKeptShare * n || kLeastTallShare * distinct <= p;
}

// Rounding leaves a gap above its eigenvalues. Nearly square data have a gap of g above their last one about
// once in √g times, and hardly ever above their last two.
bool is_gap(const Vector& lam, Index rank) {
  const Index below = std::ssize(lam) - rank;
  return below == 0 || lam[rank - 1] >= (below == 1 ? 1e4 : 100) * lam[rank];
}

// Dummies and factorial designs have about a column per cell, and nearly equal eigenvalues. Measured columns
// in such numbers spread theirs: the lower quartile is under a third of the mean (Marchenko and Pastur).
bool is_saturated_design(const Basis& basis, const Vector& lam) {
  const double rank = static_cast<double>(lam.size());
  return rank > 0 && kLeastTallShare * static_cast<double>(basis.order() - 1) <= rank &&
         lam[3 * lam.size() / 4] >= 0.5 * std::reduce(lam.begin(), lam.end()) / rank;
}

// Whether every column of the table has a weighted mean of zero.
bool is_centred(const Table& table, const WeightedRows& present) {
  const double weight = std::reduce(present.weights.begin(), present.weights.end());
  Vector values(present.rows.size());
  for (Index j = 0; j < table.columns; ++j) {
    linalg_kernels().load(some_columns(table, j), Selection::of(present.rows), nullptr, values.data(), 1);
    double total = 0, squares = 0;
    for (Index i = 0; i < std::ssize(values); ++i)
      total += present.weights[i] * values[i], squares += present.weights[i] * square(values[i]);
    if (!(square(total) <= square(kFineRounding) * weight * squares)) return false;
  }
  return true;
}

// Whether rows that have equal X always have equal y.
bool copies_agree(const Table& y, const Buffer<Index>& rows, const Buffer<Index>& originals) {
  Vector values(rows.size());
  linalg_kernels().load(y, Selection::of(rows), nullptr, values.data(), 1);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (values[i] != values[originals[i]]) return false;
  }
  return true;
}

// Given that least squares fits y exactly at this rank: whether that is because the rows are tied, so that
// they cannot reach the rank that the columns would allow.
bool are_tied(double rank, double order, double free_rows) {
  const double least_share = order >= free_rows ? kLeastKeptShare : kLeastTallShare;
  return rank < order && rank < free_rows && rank > least_share * free_rows;
}

// y's sum of squares once the unpenalised columns are projected out.
double free_squares(const Basis& basis, const Spectrum& spectrum, Index target) {
  if (basis.is_diagonal()) return basis.total_squares(target);
  double sum = spectrum.rss[target];
  for (Index c = 0; c < spectrum.rank(); ++c) sum += spectrum.lam[c] * square(spectrum.alpha[c][target]);
  return sum;
}

// The rank of rows that are tied, or 0 if they are not. Once data have been rounded, ties leave tiny
// components in place of null ones. So the last components are dropped for as long as X and y both have only
// rounding in them.
Index tied_rank(const Basis& basis, const Spectrum& spectrum, Index target, double free_rows,
                double rounding) {
  const Vector& lam = spectrum.lam;
  const double total = free_squares(basis, spectrum, target), rank = static_cast<double>(spectrum.rank());
  const auto explained = [&](Index c) { return lam[c] * square(spectrum.alpha[c][target]); };
  // The weaker half of the components show y's noise. By chance, one in forty has under a thousandth of that.
  double noise = 0;
  for (Index c = spectrum.rank() / 2; c < spectrum.rank(); ++c) noise += 2 * explained(c) / rank;
  const double most_residual =
      std::clamp(noise / 1000, square(kFineRounding) * total, square(rounding) * total);
  const double most_lam = square(rounding) * std::reduce(lam.begin(), lam.end()) / free_rows;
  // A residual that is zero in full precision, with rows to spare, shows that nothing was rounded.
  double residual = spectrum.rss[target];
  const bool may_be_rounded = residual != 0 || rank >= free_rows;

  Index tied = 0;
  for (Index kept = spectrum.rank(); kept > 0 && total > 0; --kept) {
    if (is_gap(lam, kept) &&
        are_tied(static_cast<double>(kept), static_cast<double>(basis.order()), free_rows))
      tied = kept;
    residual += explained(kept - 1);
    if (!may_be_rounded || lam[kept - 1] > most_lam || residual > most_residual) break;
  }
  return tied;
}

}  // namespace

Vector count_distinct_rows(const Data& data, Index unpenalized) {
  const Index p = data.x.columns, m = data.y.columns;
  if (m == 0 || data.levels.count > 0 || has_more_rows_than(data, kCountedRowsPerColumn * p)) return {};
  if (m == 1 && unpenalized > 0 && !may_repeat(data.y, selection(data, 0, data.size()))) return {};
  const WeightedRows present = present_rows(data);
  const Index n = std::ssize(present.rows);
  const Buffer<Index> originals = find_copies(data.x, present.rows);
  double distinct = 0;
  for (Index i = 0; i < std::ssize(originals); ++i) distinct += originals[i] == i;
  const bool resampled = are_copies(distinct, static_cast<double>(n), static_cast<double>(p));
  // Centring ties one row. With p + 1 rows and no intercept the rank is still p, so only the means show it.
  const bool centred = unpenalized == 0 && n == p + 1 && originals.empty() && is_centred(data.x, present);
  if (!resampled && !centred) return {};

  Vector counts(m, static_cast<double>(n));
  for (Index t = 0; t < m; ++t) {
    const Table y = some_columns(data.y, t);
    if (resampled && copies_agree(y, present.rows, originals)) counts[t] = distinct;
    if (centred && is_centred(y, present)) counts[t] -= 1;
  }
  return std::ranges::min(counts) < static_cast<double>(n) ? counts : Vector();
}

RowCount count_rows(const Basis& basis, const Spectrum& spectrum, Index target, Counting counting) {
  const double distinct = basis.distinct_rows.empty()
                              ? basis.sample_size
                              : std::min(basis.sample_size, basis.distinct_rows[target]);
  const double q = static_cast<double>(basis.unpenalized()), free_rows = distinct - q;
  const bool wide = static_cast<double>(basis.order()) >= free_rows;
  // An estimate cannot show ties.
  if (spectrum.estimated)
    return {counting == Counting::always || wide ? distinct : basis.sample_size, spectrum.rank(), false};
  const double rounding = wide ? kWideRounding : kTallRounding;
  const double total = free_squares(basis, spectrum, target), residual = std::abs(spectrum.rss[target]);
  const Index rank = spectrum.rank();
  if (!(residual <= square(rounding) * total))
    return {counting == Counting::always ? distinct : basis.sample_size, rank, false};

  const bool has_spare_rows = static_cast<double>(rank) < basis.free_rows();
  if (has_spare_rows && residual <= square(kNegligibleResidual) * total &&
      is_saturated_design(basis, spectrum.lam))
    return {basis.sample_size, rank, false};
  if (const Index tied = tied_rank(basis, spectrum, target, free_rows, rounding); tied > 0)
    return {static_cast<double>(tied) + q, tied, true};
  return {distinct, rank, static_cast<double>(rank) >= free_rows};
}

double working_k(const Basis& basis, const Spectrum& spectrum, Index target, double k) {
  if (k != 0 || static_cast<double>(basis.order()) < basis.free_rows()) return k;
  const Index rank = count_rows(basis, spectrum, target, Counting::if_exact).rank;
  const Vector& lam = spectrum.lam;
  const bool is_fine = rank < spectrum.rank() && lam[rank] <= square(kFineRounding) * lam[rank - 1];
  return is_fine ? std::sqrt(lam[rank - 1]) * std::sqrt(lam[rank]) : 0;
}

Buffer<TargetGroup> group_targets(const Basis& basis, const Spectrum& spectrum, Counting counting) {
  Buffer<TargetGroup> groups;
  for (Index t = 0; t < basis.targets; ++t) {
    const RowCount count = count_rows(basis, spectrum, t, counting);
    auto group = std::ranges::find(groups, count, &TargetGroup::count);
    if (group == groups.end()) group = groups.insert(group, {count, {}});
    group->targets.push_back(t);
  }
  return groups;
}

}  // namespace ridgekit
