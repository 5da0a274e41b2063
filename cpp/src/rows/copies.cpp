// Partition refinement by hashing. A few columns tell most rows apart, so each round hashes more columns, and
// only for the rows that still share their hash. Two different rows share all 64 bits once in 2e19 times.
#include "rows/copies.hpp"

#include <bit>

#include "rows/rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

constexpr Index kMostColumns = 512, kBlockRows = 64;

struct Candidate {
  std::uint64_t hash;
  Index position, original;
  bool shared;
};

// Multiplying by an odd number spreads low bits upward, and the shifts bring high bits down.
std::uint64_t mix(std::uint64_t hash, double value) {
  hash ^= std::bit_cast<std::uint64_t>(value + 0.0);
  hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;
  return (hash ^ (hash >> 29)) * 0xD2511F53CD9E8D57;
}

void hash_columns(const Table& table, std::span<const Index> rows, Buffer<Candidate>& candidates) {
  const Index stride = table.columns;
  Vector block(std::min(kBlockRows, std::ssize(candidates)) * stride);
  for_blocks(std::ssize(candidates), kBlockRows, 0, 1, [&](Index first, Index count) {
    Index list[kBlockRows];
    for (Index i = 0; i < count; ++i) list[i] = rows[candidates[first + i].position];
    linalg_kernels().load(table, {list, 0, count}, nullptr, block.data(), stride);
    for (Index j = 0; j < table.columns; ++j) {
      for (Index i = 0; i < count; ++i)
        candidates[first + i].hash = mix(candidates[first + i].hash, block[i * stride + j]);
    }
  });
}

// Of a sparse row's last nonzeros, `most` at most. Where columns are in order of frequency, those differ
// most.
void hash_entries(const Table& table, std::span<const Index> rows, Index most,
                  Buffer<Candidate>& candidates) {
  const auto [starts, columns, values, has_tiny_values, width] = *table.sparse;
  for (Candidate& candidate : candidates) {
    const Index row = rows[candidate.position];
    for (Index entry = starts[row + 1] - 1, left = most; entry >= starts[row] && left > 0; --entry) {
      const Index j = columns[entry] - table.first_column;
      const double value = values ? values[entry] : 1;
      if (j < 0 || j >= table.columns || value == 0) continue;
      candidate.hash = mix(mix(candidate.hash, static_cast<double>(j + 1)), value);
      --left;
    }
  }
}

// Points each candidate to the first with its hash, by open addressing, and drops those that are alone.
void keep_shared(Buffer<Candidate>& candidates) {
  const int bits = static_cast<int>(std::bit_width(candidates.size())) + 2;
  Buffer<Candidate*> slots(std::size_t{1} << bits, nullptr);
  for (Candidate& candidate : candidates) {
    std::size_t slot = candidate.hash >> (64 - bits);
    while (slots[slot] && slots[slot]->hash != candidate.hash) slot = (slot + 1) & (slots.size() - 1);
    if (!slots[slot]) slots[slot] = &candidate;
    candidate.original = slots[slot]->position;
    candidate.shared = slots[slot]->shared = slots[slot] != &candidate;
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.shared; });
}

}  // namespace

// A Bloom filter with one hash: each value sets a bit, and only one whose bit was set is looked for.
bool may_repeat(const Table& column, const Selection& rows) {
  constexpr Index kMostRows = 256;
  constexpr int kBits = 15;
  if (rows.count > kMostRows) return true;
  double values[kMostRows];
  linalg_kernels().load(column, rows, nullptr, values, 1);
  std::uint64_t words[1 << (kBits - 6)] = {};
  for (Index i = 0; i < rows.count; ++i) {
    const std::uint64_t place = mix(0, values[i]) >> (64 - kBits), bit = std::uint64_t{1} << place % 64;
    if ((words[place / 64] & bit) && std::find(values, values + i, values[i]) < values + i) return true;
    words[place / 64] |= bit;
  }
  return false;
}

Buffer<Index> find_copies(const Table& table, std::span<const Index> rows) {
  Buffer<Candidate> candidates(rows.size());
  for (Index i = 0; i < std::ssize(rows); ++i) candidates[i] = {0, i, i, true};
  for (Index first = 0, width = 1; first < table.columns;
       first += width, width = std::min(4 * width, kMostColumns)) {
    if (table.sparse) {  // a few entries, and then all
      if (first > 0) width = table.columns;
      hash_entries(table, rows, first > 0 ? width : 3, candidates);
    } else {
      hash_columns(some_columns(table, first, std::min(width, table.columns - first)), rows, candidates);
    }
    keep_shared(candidates);
    if (candidates.empty()) return {};
  }
  Buffer<Index> originals(rows.size());
  std::iota(originals.begin(), originals.end(), 0);
  for (const Candidate& candidate : candidates) originals[candidate.position] = candidate.original;
  return originals;
}

}  // namespace ridgekit
