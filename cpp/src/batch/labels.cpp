#include "batch/labels.hpp"

#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/compiler.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

constexpr Index kLabelBlock = 256;

// Each step is one to one, so labels of one length up to a word never share a hash.
std::uint64_t hash_of_label(std::string_view label) {
  std::uint64_t hash = label.size(), word = 0;
  const auto mix = [&] {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0xD2511F53CD9E8D57;
  };
  if (label.size() < sizeof word) {
    for (const char byte : label) word = word << 8 | static_cast<unsigned char>(byte);
    mix();
  }
  for (std::size_t at = 0; label.size() >= sizeof word && at < label.size(); at += sizeof word) {
    std::memcpy(&word, label.data() + std::min(at, label.size() - sizeof word), sizeof word);
    mix();
  }
  return hash;
}

// A hash table with linear probing. std::unordered_map takes several times as long.
class LabelTable {
 public:
  explicit LabelTable(const LabelBytes& labels) : labels_(labels) {}

  // The place of each row's label among the examples, for up to kLabelBlock rows.
  void place_rows(Index first, Index count, Index* places) {
    std::uint64_t hashes[kLabelBlock];
    for (Index i = 0; i < count; ++i) {
      hashes[i] = hash_of_label(labels_[first + i]);
      RIDGEKIT_PREFETCH(&slots_[hashes[i] >> (64 - bits_)]);
    }
    for (Index i = 0; i < count; ++i) places[i] = place_of(first + i, hashes[i]);
  }

  Buffer<Index> examples;

 private:
  struct Known {
    std::uint64_t hash, size;
  };

  Index place_of(Index row, std::uint64_t hash) {
    const std::string_view label = labels_[row];
    std::uint32_t& slot = probe(hash, [&](Index place) {
      const Known& known = known_[place];
      return known.hash == hash && known.size == label.size() &&
             (label.size() <= sizeof hash || labels_[examples[place]] == label);
    });
    if (slot > 0) return slot - 1;
    examples.push_back(row);
    known_.push_back({hash, label.size()});
    slot = static_cast<std::uint32_t>(examples.size());
    if (4 * examples.size() > slots_.size()) grow();
    return std::ssize(examples) - 1;
  }

  std::uint32_t& probe(std::uint64_t hash, auto matches) {
    std::size_t at = hash >> (64 - bits_);
    while (slots_[at] > 0 && !matches(slots_[at] - 1)) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    slots_.assign(std::size_t{1} << ++bits_, 0);
    for (std::uint32_t place = 0; place < known_.size(); ++place)
      probe(known_[place].hash, [](Index) { return false; }) = place + 1;
  }

  const LabelBytes labels_;
  int bits_ = 10;
  Buffer<std::uint32_t> slots_ = Buffer<std::uint32_t>(1 << 10, 0);  // a place plus one, or 0 if empty
  Buffer<Known> known_;
};

}  // namespace

std::optional<LabelExamples> find_examples(const LabelBytes& labels, const Execution& execution) {
  const ExecutionScope scope(execution);
  constexpr Index kMostExamples = 1 << 24;
  const Index n = labels.rows;
  const int parts = threads_for(20.0 * static_cast<double>(n));
  const Index most = std::min(n / parts / 4, kMostExamples);
  LabelExamples found{{}, Buffer<Index>(n)};
  std::vector<std::optional<LabelTable>> tables(parts);
  team(parts, [&](int part) {
    LabelTable table(labels);
    for_blocks(n, kLabelBlock, part, parts, [&](Index first, Index count) {
      if (std::ssize(table.examples) <= most) table.place_rows(first, count, &found.places[first]);
    });
    if (std::ssize(table.examples) <= most) tables[part].emplace(std::move(table));
  });
  if (!std::ranges::all_of(tables, [](const auto& table) { return table.has_value(); })) return {};

  // The first thread's table takes in the others' labels, and their rows are renumbered.
  for (int part = 1; part < parts; ++part) {
    for (Index& example : tables[part]->examples) tables[0]->place_rows(example, 1, &example);
  }
  team(parts, [&](int part) {
    for_blocks(part > 0 ? n : 0, kLabelBlock, part, parts, [&](Index first, Index count) {
      for (Index& place : std::span(found.places).subspan(first, count))
        place = tables[part]->examples[place];
    });
  });
  found.examples = std::move(tables[0]->examples);
  return found;
}

}  // namespace ridgekit
