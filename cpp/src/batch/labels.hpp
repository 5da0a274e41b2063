// Finding the few distinct labels among many rows, whatever their type.
#pragma once

#include <optional>
#include <string_view>

#include "ridgekit/matrix.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

// Each row's label as bytes: `width` of them every `stride`, or as in Arrow, those between two offsets.
struct LabelBytes {
  const char* data;
  Index rows, width = 0, stride = 0;
  const Index* offsets = nullptr;

  std::string_view operator[](Index row) const {
    const Index first = offsets ? offsets[row] : row * stride;
    return {data + first, static_cast<std::size_t>(offsets ? offsets[row + 1] - first : width)};
  }
};

// The first row with each distinct label. Row i has the same bytes as row examples[places[i]].
struct LabelExamples {
  Buffer<Index> examples, places;
};

// Nothing if so many labels differ that little would be gained.
std::optional<LabelExamples> find_examples(const LabelBytes& labels, const Execution& execution);

}  // namespace ridgekit
