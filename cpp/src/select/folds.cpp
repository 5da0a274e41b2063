#include "select/folds.hpp"

#include "rows/checks.hpp"
#include "rows/copies.hpp"
#include "rows/row_factor.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// With fewer rows in a fold, adding its sums to every other's costs more than reading its rows again.
constexpr Index kLeastPieceRows = 8;

// Contiguous folds, over the rows of positive weight. They point into `rows`. Copies that count once go in
// one fold, since a copy among the training rows would give its y away.
Buffer<Fold> contiguous_folds(const Data& data, Index count, bool copies_count_once, Buffer<Index>& rows) {
  rows.clear();
  rows.reserve(2 * data.size());
  for (Index i = 0, size = data.size(); i < size; ++i) {
    if (!data.weighted() || weight_of(data, data.rows[i]) > 0) rows.push_back(data.rows[i]);
  }
  const Index n = std::ssize(rows);
  Buffer<Index> starts;  // of each run of copies, if there are any
  if (const Buffer<Index> originals = copies_count_once ? find_copies(data.x, rows) : Buffer<Index>();
      !originals.empty()) {
    Buffer<Index> order;
    starts = sort_by_code(
        {.x = data.x, .rows = Selection::of(rows)}, [&](Index i) { return originals[i]; }, n, order);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    if (!order.empty()) rows = std::move(order);
  }
  const Index units = starts.empty() ? n : std::ssize(starts) - 1;
  if (units < count)
    fail(Status::too_few_rows, "too few rows: cv has ", count, " folds, and ", units, " distinct rows");
  const auto start_of = [&](Index fold) {
    const Index unit = fold * (units / count) + std::min(fold, units % count);
    return starts.empty() ? unit : starts[unit];
  };
  // With the list written twice, the rows outside a fold are a run too.
  rows.resize(2 * n);
  std::copy_n(rows.begin(), n, rows.begin() + n);
  Buffer<Fold> folds;
  for (Index fold = 0; fold < count; ++fold) {
    const Index first = start_of(fold), last = start_of(fold + 1);
    folds.push_back({{rows.data(), last, n - (last - first)}, {rows.data(), first, last - first}});
  }
  return folds;
}

void check_fold(const Data& data, const Selection& rows) {
  require(rows.count >= 0, "a fold must list its rows");
  for (Index i = 0; i < rows.count; ++i) {
    require(rows[i] >= 0 && rows[i] < data.x.rows, "a fold names row ", rows[i], ", but there are ",
            data.x.rows, " rows");
  }
}

// Consecutive rows are read sooner without a list.
Selection as_run(const Selection& rows) {
  for (Index i = 1; i < rows.count; ++i) {
    if (rows[i] != rows[i - 1] + 1) return rows;
  }
  return {.first = rows[0], .count = rows.count};
}

// The mean of some hundreds of rows. typical_row() takes so few that a rare dummy among them makes the sums
// cancel, which costs a plain fit one more pass, but would cost one for each fold here.
Vector sample_means(const Data& data) {
  constexpr Index kRows = 512, kLeastStep = 16;
  Selection sample = selection(data, 0, std::clamp<Index>(data.size() / kLeastStep, 1, kRows));
  sample.step *= data.size() / sample.count;
  Vector means = typical_row(data);
  const CrossProducts sums = cross_products(with_rows(data, sample), means.data());
  for (Index j = 0; j < std::ssize(means) && sums.weight() > 0; ++j)
    means[j] += sums.total(j) / sums.weight();
  return means;
}

}  // namespace

Buffer<Fold> folds_to_use(const Data& data, const Folds& asked, bool copies_count_once, Buffer<Index>& rows) {
  require(asked.count >= 2, "cv needs at least 2 folds, got ", asked.count);
  if (asked.given.empty()) return contiguous_folds(data, asked.count, copies_count_once, rows);
  for (const Fold& fold : asked.given) check_fold(data, fold.train), check_fold(data, fold.test);
  return {asked.given.begin(), asked.given.end()};
}

bool SplitRows::repays(const Data& data, const Folds& asked) {
  if (data.x.sparse || data.levels.count > 0) return false;
  check_shapes(data);
  const Index folds = asked.given.empty() ? asked.count : std::ssize(asked.given);
  return data.size() / kLeastPieceRows >= folds && has_more_rows_than(data, 2 * (data.x.columns + 1));
}

SplitRows::SplitRows(const Data& data, const Folds& asked, bool intercept, bool copies_count_once)
    : data_(data), folds_(folds_to_use(data, asked, copies_count_once, fold_rows_)) {
  if (!repays(data, asked)) return;
  if (asked.given.empty()) {
    for (const Fold& fold : folds_) pieces_.push_back(fold.test);
  } else {
    cut_by_tests();
  }
  shift_ = intercept ? sample_means(data) : Vector(data.x.columns + data.y.columns, 0.0);
  sums_.resize(pieces_.size());
  for_pieces([&](Index piece, const Data& rows) { sums_[piece] = cross_products(rows, shift_.data()); });
}

// A row that several folds test goes with the last.
void SplitRows::cut_by_tests() {
  const Index count = std::ssize(folds_);
  piece_of_.assign(data_.x.rows, -1);
  for (Index i = 0, size = data_.size(); i < size; ++i) piece_of_[data_.rows[i]] = count;
  for (Index fold = 0; fold < count; ++fold) {
    const Selection& test = folds_[fold].test;
    for (Index i = 0; i < test.count; ++i) piece_of_[test[i]] = fold;
  }
  const Buffer<Index> starts =
      sort_by_code({data_.x}, [&](Index row) { return piece_of_[row] + 1; }, count + 2, piece_rows_);
  const Index* const list = piece_rows_.empty() ? nullptr : piece_rows_.data();
  for (Index code = 1; code < count + 2; ++code)
    pieces_.push_back({list, starts[code], starts[code + 1] - starts[code]});
}

// Threads take a piece each, unless one piece is work enough for them all.
void SplitRows::for_pieces(const std::function<void(Index, const Data&)>& visit) const {
  constexpr double kWellShared = 8;  // times the least work that would get the same threads
  const double count = static_cast<double>(pieces_.size());
  const double operations = static_cast<double>(data_.size() * block_columns(data_) * (data_.x.columns + 32));
  const int threads = threads_for(operations);
  const bool shares_each = threads_for(operations / count / kWellShared) == threads;
  parallel_blocks(std::ssize(pieces_), 1, shares_each ? 1 : threads, [&](Index piece, Index) {
    if (pieces_[piece].count > 0) visit(piece, with_rows(data_, as_run(pieces_[piece])));
  });
}

Buffer<Index> SplitRows::pieces_of(const Selection& rows) const {
  Buffer<Index> counts(pieces_.size(), 0), found;
  Buffer<char> seen(piece_of_.size(), false);
  for (Index i = 0; i < rows.count; ++i) {
    const Index row = rows[i];
    if (piece_of_[row] < 0 || std::exchange(seen[row], true)) return {};
    ++counts[piece_of_[row]];
  }
  for (Index piece = 0; piece < std::ssize(counts); ++piece) {
    if (counts[piece] == 0) continue;
    if (counts[piece] < pieces_[piece].count) return {};
    found.push_back(piece);
  }
  return found;
}

Buffer<Index> SplitRows::all_pieces() const {
  if (!piece_of_.empty()) return pieces_of(selection(data_, 0, data_.size()));
  Buffer<Index> all(pieces_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Buffer<Index> SplitRows::train_pieces(Index fold) const {
  if (!piece_of_.empty()) return pieces_of(folds_[fold].train);
  Buffer<Index> others = all_pieces();
  std::erase(others, fold);
  return others;
}

Buffer<Index> SplitRows::test_pieces(Index fold) const {
  return piece_of_.empty() ? Buffer<Index>(has_sums(), fold) : pieces_of(folds_[fold].test);
}

std::unique_ptr<ShiftedSums> SplitRows::sums_of(const Buffer<Index>& pieces) const {
  if (pieces.empty()) return {};
  auto total = std::make_unique<ShiftedSums>(ShiftedSums{sums_[pieces[0]], shift_});
  for (const Index piece : std::span(pieces).subspan(1)) merge(total->products, sums_[piece]);
  return total;
}

std::vector<RowFactor> SplitRows::factor_pieces() const {
  std::vector<RowFactor> factors(pieces_.size(), RowFactor(data_.x.columns, data_.y.columns));
  for_pieces([&](Index piece, const Data& rows) {
    factors[piece].shift = typical_row(rows);
    absorb(factors[piece], rows);
  });
  return factors;
}

}  // namespace ridgekit
