#include "reduce/sparse_columns.hpp"

namespace ridgekit {

SparseColumns::SparseColumns(const Table& x, const Basis& basis, const WeightedRows& present,
                             std::span<const Index> columns)
    : roots_(present.weights), offsets_(columns.size()) {
  const ShiftedRows centred = centred_rows(x, basis);
  const CompressedRows& given = *x.sparse;
  const Index count = std::ssize(columns);
  bool is_filled = false;
  for (Index c = 0; c < count; ++c) {
    offsets_[c] = centred.implicit[columns[c]] + basis.remainder[columns[c]];
    is_filled |= centred.implicit[columns[c]] != basis.centre[columns[c]];
  }
  for (double& root : roots_) root = std::sqrt(root);

  const auto is_gap = [](Index row, Index next) { return next != row + 1; };
  if (!is_filled && 2 * count > given.width && x.first_column == 0 &&
      std::ranges::adjacent_find(present.rows, is_gap) == present.rows.end()) {
    x_ = given;
    x_.starts += present.rows[0];
    if (count < x_.width || !std::ranges::is_sorted(columns)) stored_.assign(columns.begin(), columns.end());
  } else {
    pack(centred, given, !given.values && !is_filled, present.rows, columns);
  }
}

SparseColumns::SparseColumns(CompressedMatrix as_it_is)
    : packed_(std::move(as_it_is)), roots_(packed_.rows(), 1.0), offsets_(packed_.width, 0.0) {
  x_ = packed_.view();
}

void SparseColumns::pack(const ShiftedRows& centred, const CompressedRows& x, bool all_ones,
                         std::span<const Index> rows, std::span<const Index> columns) {
  const Index width = std::ssize(columns);
  Buffer<std::int32_t> places(x.width, -1);
  for (std::int32_t c = 0; c < width; ++c) places[columns[c]] = c;
  Index room = 1;  // pages that are not written cost nothing
  for (const Index row : rows) room += std::min(width, x.starts[row + 1] - x.starts[row] + centred.filled());
  packed_ = {width, Buffer<Index>(rows.size() + 1), Buffer<std::int32_t>(room), Vector(all_ones ? 0 : room)};
  Index count = packed_.starts[0] = 0;
  for (Index i = 0; i < std::ssize(rows); packed_.starts[++i] = count) {
    if (i % 65536 == 65535) checkpoint();
    centred.for_row(rows[i], [&](Index j, double value) {
      if (!all_ones) packed_.values[count] = value;
      count += (packed_.columns[count] = places[j]) >= 0;
    });
  }
  x_ = packed_.view();
}

template <class T>
Buffer<T> SparseColumns::to_stored(Buffer<T> v) const {
  if (stored_.empty()) return v;
  Buffer<T> all(x_.width, T(0));
  for (Index c = 0; c < columns(); ++c) all[stored_[c]] = v[c];
  return all;
}

template <class T>
Buffer<T> SparseColumns::from_stored(Buffer<T> v) const {
  if (stored_.empty()) return v;
  Buffer<T> own(columns());
  for (Index c = 0; c < columns(); ++c) own[c] = v[stored_[c]];
  return own;
}

Buffer<Index> SparseColumns::entries_per_column() const {
  return from_stored(ridgekit::entries_per_column(x_, {.count = rows()}));
}

CompressedMatrix SparseColumns::transposed(std::span<const Index> chosen, Buffer<Index> counts) const {
  Buffer<Index> stored(chosen.begin(), chosen.end());
  for (Index& c : stored) c = stored_.empty() ? c : stored_[c];
  return transpose(x_, {.count = rows()}, stored, to_stored(std::move(counts)));
}

// Shares have equal numbers of entries.
Index SparseColumns::first_row(int part, int parts) const {
  if (part == parts) return rows();
  return std::lower_bound(x_.starts, x_.starts + rows(), x_.starts[0] + entries() / parts * part) - x_.starts;
}

// Two sums at a time hide the latency of addition.
template <class T>
inline T SparseColumns::row_times(Index i, const T* v) const {
  const auto sum = [&](auto term) {
    T even = 0.0, odd = 0.0;
    Index entry = x_.starts[i];
    for (const Index last = x_.starts[i + 1] - 1; entry < last; entry += 2)
      even += term(entry), odd += term(entry + 1);
    if (entry < x_.starts[i + 1]) even += term(entry);
    return even + odd;
  };
  if (!x_.values) return sum([&](Index entry) { return v[x_.columns[entry]]; });
  return sum([&](Index entry) { return v[x_.columns[entry]] * x_.values[entry]; });
}

// Σ factor_of(i) · (row i of X − centre)
template <class T, class Factor>
Buffer<T> SparseColumns::sum_rows(Factor factor_of) const {
  const auto sum_part = [&](int part, int parts) {
    Buffer<T> sums(x_.width + 1, 0.0);
    T total = 0.0;
    for (Index i = first_row(part, parts), last = first_row(part + 1, parts); i < last; ++i) {
      const T factor = factor_of(i);
      total += factor;
      const Index first = x_.starts[i], end = x_.starts[i + 1];
      if (!x_.values) {
        for (Index entry = first; entry < end; ++entry) sums[x_.columns[entry]] += factor;
      } else {
        for (Index entry = first; entry < end; ++entry) sums[x_.columns[entry]] += factor * x_.values[entry];
      }
    }
    sums.back() = total;
    return sums;
  };
  Buffer<T> sums = reduce_parts(parts(), sum_part, add_to<T>);
  const T total = sums.back();
  sums.pop_back();
  sums = from_stored(std::move(sums));
  for (Index c = 0; c < columns(); ++c) sums[c] -= total * offsets_[c];
  return sums;
}

template <class T>
Buffer<T> SparseColumns::times(const Buffer<T>& v) const {
  Buffer<T> u(rows());
  const T at_centre = dot(v, offsets_);
  const Buffer<T> stored = to_stored(v);
  const int size = parts();
  team(size, [&](int part) {
    for (Index i = first_row(part, size), last = first_row(part + 1, size); i < last; ++i)
      u[i] = (row_times(i, stored.data()) - at_centre) * roots_[i];
  });
  return u;
}

template <class T>
Buffer<T> SparseColumns::transposed_times(const Buffer<T>& u) const {
  return sum_rows<T>([&](Index i) { return u[i] * roots_[i]; });
}

template <class T>
Buffer<T> SparseColumns::gram_times(const Buffer<T>& v) const {
  const T at_centre = dot(v, offsets_);
  const Buffer<T> stored = to_stored(v);
  return sum_rows<T>([&](Index i) { return (row_times(i, stored.data()) - at_centre) * square(roots_[i]); });
}

Vector SparseColumns::row_squares(Vector scales) const {
  scales.resize(columns(), 0.0);
  double at_centre = 0;
  for (Index c = 0; c < columns(); ++c) at_centre += square(offsets_[c] * scales[c]);
  scales = to_stored(std::move(scales));
  Vector squares(rows());
  const int size = parts();
  team(size, [&](int part) {
    for (Index i = first_row(part, size), last = first_row(part + 1, size); i < last; ++i) {
      double sum = at_centre;
      for (Index entry = x_.starts[i]; entry < x_.starts[i + 1]; ++entry)
        sum += square(scales[x_.columns[entry]] * value(entry));
      squares[i] = sum * square(roots_[i]);
    }
  });
  return squares;
}

Vector SparseColumns::column_squares(const double* weights) const {
  const auto sum_part = [&](int part, int parts) {
    Vector sums(x_.width, 0.0);
    for (Index i = first_row(part, parts), last = first_row(part + 1, parts); i < last; ++i) {
      const double weight = weights[i];
      for (Index entry = x_.starts[i], end = x_.starts[i + 1]; entry < end; ++entry)
        sums[x_.columns[entry]] += weight * square(value(entry));
    }
    return sums;
  };
  return from_stored(reduce_parts(parts(), sum_part, add_to<double>));
}

template Vector SparseColumns::times(const Vector&) const;
template Vector SparseColumns::transposed_times(const Vector&) const;
template Vector SparseColumns::gram_times(const Vector&) const;
template Buffer<Pair> SparseColumns::times(const Buffer<Pair>&) const;
template Buffer<Pair> SparseColumns::transposed_times(const Buffer<Pair>&) const;
template Buffer<Pair> SparseColumns::gram_times(const Buffer<Pair>&) const;

}  // namespace ridgekit
