#include "reduce/outer_products.hpp"

namespace ridgekit {
namespace {

constexpr Index kMostUnrolled = 8;

// Calls work(length) for each length from 1 to kMostUnrolled, as a constant.
template <Index... Less>
void for_short_lengths(std::integer_sequence<Index, Less...>, auto work) {
  (work(std::integral_constant<Index, Less + 1>()), ...);
}

}  // namespace

OuterProducts::OuterProducts(const SparseColumns& columns, const Vector& scales) {
  Buffer<Index> lengths = columns.entries_per_column(), order;
  first_of_length_ = sort_by_code(
      {.x = {.rows = columns.columns()}}, [&](Index c) { return lengths[c]; },
      std::max(columns.rows(), kMostUnrolled) + 1, order);
  for (Index c = std::ssize(order); c < columns.columns(); ++c) order.push_back(c);  // if they were in order
  factors_ = gather(scales, order);
  for (double& factor : factors_) factor *= factor;
  columns_ = columns.transposed(order, std::move(lengths));
}

template <class T, class Value>
void OuterProducts::add_columns(int part, int parts, const T* u, T* sums, Value value) const {
  const std::int32_t* const rows = columns_.columns.data();
  const auto add_column = [&](Index c, Index start, auto length) {
    const auto term = [&](Index i) { return u[rows[start + i]] * value(start + i); };
    T product = term(0);
    Index i = 1;
    for (; i + 4 <= length; i += 4) product += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
    for (; i < length; ++i) product += term(i);
    product = product * factors_[c];
    for (i = 0; i < length; ++i) sums[rows[start + i]] += product * value(start + i);
  };
  // A share has some columns of every length, so that all cost alike.
  const Buffer<Index>& starts = columns_.starts;
  for_short_lengths(std::make_integer_sequence<Index, kMostUnrolled>(), [&](auto length) {
    const Index first = first_of_length_[length], count = first_of_length_[length + 1] - first;
    const Index from = first + count * part / parts, to = first + count * (part + 1) / parts;
    for (Index c = from, start = starts[from]; c < to; ++c, start += length) add_column(c, start, length);
  });
  for (Index c = first_of_length_[kMostUnrolled + 1] + part; c < columns_.rows(); c += parts)
    add_column(c, starts[c], starts[c + 1] - starts[c]);
}

template <class T>
Buffer<T> OuterProducts::times(const Buffer<T>& u) const {
  const auto sum_part = [&](int part, int parts) {
    Buffer<T> sums(u.size(), 0.0);
    if (columns_.values.empty()) {
      add_columns(part, parts, u.data(), sums.data(), [](Index) { return 1.0; });
    } else {
      add_columns(part, parts, u.data(), sums.data(),
                  [values = columns_.values.data()](Index entry) { return values[entry]; });
    }
    return sums;
  };
  return reduce_parts(parts_for(columns_.starts.back(), std::ssize(u)), sum_part, add_to<T>);
}

template Vector OuterProducts::times(const Vector&) const;
template Buffer<Pair> OuterProducts::times(const Buffer<Pair>&) const;

}  // namespace ridgekit
