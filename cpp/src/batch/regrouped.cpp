#include "batch/regrouped.hpp"

#include "batch/kernels.hpp"
#include "rows/rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// A smaller table stays in the cache, and a larger one is too much memory to take unasked.
constexpr Index kLeastCopied = 1 << 18, kMostCopied = 1 << 27;
// With more columns, the products of a row take longer than fetching it.
constexpr Index kMostCopiedColumns = 64;
constexpr Index kBlock = 32, kSampledRows = 128;

bool is_worth_copying(const Data& data, std::span<const Index> codes, Index groups) {
  const Table& x = data.x;
  const Index n = data.size(), values = n * (x.columns + 1 + data.weighted());
  if (!(x.separate || x.column_stride > x.row_stride) || x.columns > kMostCopiedColumns) return false;
  if (values < kLeastCopied || values > kMostCopied || groups > n / 4) return false;
  // In a sample of neighbouring rows, most must be of different groups.
  Index changes = 0;
  for (Index i = 0; i < kSampledRows; ++i) {
    const Index row = (n - 1) * i / kSampledRows;
    changes += codes[data.rows[row]] != codes[data.rows[row + 1]];
  }
  return 2 * changes > kSampledRows;
}

}  // namespace

Regrouped::Regrouped(const Data& data, std::span<const Index> codes, Index groups, const Table& offset)
    : all_(data), offset_(offset) {
  if (is_worth_copying(data, codes, groups)) {
    copy_rows(codes, groups);
    return;
  }
  starts_ = sort_by_code(data, [&](Index i) { return codes[data.rows[i]]; }, groups, order_);
  if (!order_.empty()) all_.rows = Selection::of(order_);
}

// A stable counting sort. Each thread counts a share of the rows, and so knows where to put its own.
void Regrouped::copy_rows(std::span<const Index> codes, Index groups) {
  const Data data = all_;
  Table* const tables[] = {&all_.x, &all_.y, &all_.weights, &offset_};
  const Index n = data.size(), width = data.x.columns + 1 + data.weights.columns + offset_.columns;
  const int parts = static_cast<int>(
      std::min<Index>(threads_for(20.0 * static_cast<double>(n * width)), n / std::max<Index>(groups, 1)));
  std::vector<std::vector<Index>> next(parts, std::vector<Index>(groups));
  team(parts, [&](int part) {
    Index* const own = next[part].data();
    for_blocks(n, 256 * kBlock, part, parts, [&](Index first, Index count) {
      const Selection rows = selection(data, first, count);
      for (Index i = 0; i < count; ++i) {
        const Index code = codes[rows[i]];
        if (code < 0 || code >= groups)
          fail(Status::invalid_argument, "row ", rows[i], " has the group code ", Index{code},
               ", but there are ", groups, " groups");
        ++own[code];
      }
    });
  });
  starts_.assign(groups + 1, n);
  for (Index group = 0, place = 0; group < groups; ++group) {
    starts_[group] = place;
    for (auto& own : next) place += std::exchange(own[group], place);
  }

  copy_.resize(n * width);
  team(parts, [&](int part) {
    Matrix block(kBlock, width);
    for_blocks(n, kBlock, part, parts, [&](Index first, Index count) {
      const Selection rows = selection(data, first, count);
      // The processor is following too many columns to see which codes are next.
      for (Index i = first + 4 * kBlock; i < std::min(first + 5 * kBlock, n); i += 8)
        RIDGEKIT_PREFETCH(&codes[data.rows[i]]);
      // The places are fetched while the rows are read.
      double *places[kBlock], *const copy = copy_.data();
      Index* const own = next[part].data();
      for (Index i = 0; i < count; ++i) {
        places[i] = copy + block.columns() * own[codes[rows[i]]]++;
        RIDGEKIT_PREFETCH_TO_WRITE(places[i]);
        RIDGEKIT_PREFETCH_TO_WRITE(places[i] + width - 1);
      }
      for (double* out = block[0]; const Table* table : tables) {
        linalg_kernels().load(*table, rows, nullptr, out, block.stride());
        out += table->columns;
      }
      batch_kernels().scatter_rows(block[0], block.stride(), count, width, places);
    });
  });
  all_.rows = {};
  for (Index first = 0; Table* table : tables) {
    *table = some_columns(Table::row_major(copy_.data(), n, width), first, table->columns);
    first += table->columns;
  }
}

}  // namespace ridgekit
