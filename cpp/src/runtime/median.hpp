// The median of a list of numbers.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

namespace ridgekit {

// Reorders the values, of which there must be at least one.
// Quickselect, with Lomuto's partition written so that it has no branch to mispredict. The standard
// library finishes a short range, and takes over if a pivot hardly shortens it, as among ties.
inline double median(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  auto first = values.begin(), last = values.end();
  for (int poor_pivots = 0; last - first > 16 && poor_pivots < 4;) {
    const auto size = last - first;
    const auto [low, high] = std::minmax(first[size / 4], first[size - size / 4]);
    const double pivot = std::clamp(first[size / 2], low, high);
    auto cut = first;
    for (auto next = first; next != last; ++next) {
      const double value = *next;
      *next = *cut, *cut = value;
      cut += value < pivot;
    }
    (middle < cut ? last : first) = cut;
    poor_pivots += last - first > size - size / 16;
  }
  std::nth_element(first, middle, last);
  return values.size() % 2 ? *middle : std::midpoint(*middle, *std::max_element(values.begin(), middle));
}

}  // namespace ridgekit
