// Passes over a sparse X that touch only its nonzeros.
#pragma once

#include "linalg/dense.hpp"
#include "rows/checks.hpp"
#include "rows/compressed.hpp"
#include "rows/rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {

// Calls visit(column, value) for a row's entries, in order.
template <class Visit>
void for_entries(const Table& x, Index row, Visit&& visit) {
  const auto [starts, columns, values, has_tiny_values, width] = *x.sparse;
  const Index end = starts[row + 1], first = x.first_column, last = first + x.columns;
  Index entry = starts[row];
  if (first > 0) entry = std::lower_bound(columns + entry, columns + end, first) - columns;
  for (; entry < end && columns[entry] < last; ++entry)
    visit(columns[entry] - first, values ? values[entry] : 1.0);
}

// The rows need their count.
inline void append_rows(const Table& x, const Selection& rows, CompressedMatrix& out) {
  for (Index i = 0; i < rows.count; ++i, out.end_row())
    for_entries(x, rows[i], [&](Index j, double value) { out.append(j, value); });
}

inline double entries_per_row(const Table& x) {
  return static_cast<double>(x.sparse->starts[x.rows]) / static_cast<double>(std::max<Index>(x.rows, 1));
}

// Products with single entries beat dense blocks if fewer than one cell in this many is nonzero.
inline constexpr double kDenseAdvantage = 6;
inline bool is_mostly_zeros(const Table& x) {
  return x.sparse && kDenseAdvantage * entries_per_row(x) < static_cast<double>(x.columns);
}

// For a pass with this many operations per entry. One that reaches into memory at random is worth about 32.
inline int threads_for_entries(const Data& data, double operations = 32) {
  return threads_for(operations * (entries_per_row(data.x) + 1) * static_cast<double>(data.size()));
}

// For a pass in which each thread has its own `sums`, and so needs more entries than that. It is one of many,
// which share the cost of starting the threads.
inline int parts_for(Index entries, Index sums) {
  return static_cast<int>(
      std::clamp<Index>(entries / (2 * sums + 1), 1, threads_for(128 * static_cast<double>(entries))));
}

// The same rows without X, so that read_rows() gives √w · [1, y].
inline Data without_x(Data data) {
  data.x = {.rows = data.x.rows};
  return data;
}

// Calls visit(row, √w, √w · (y − shift)) for the rows of positive weight in one of `parts` shares, and counts
// them. Refuses bad weights.
template <class Visit>
Index for_weighted_rows(const Data& data, const double* y_shift, int part, int parts, Visit&& visit) {
  const Data rest = without_x(data);
  Matrix block = Matrix::uninitialized(256, block_columns(rest));
  Index present = 0;
  for_blocks(data.size(), block.rows(), part, parts, [&](Index first, Index count) {
    const Selection rows = selection(data, first, count);
    if (read_rows(rest, rows, Ones::after_x, y_shift, block[0], block.stride()).negative) refuse_values(data);
    for (Index i = 0; i < count; ++i) {
      if (block[i][0] == 0) continue;
      if (!(block[i][0] < kInfinity)) refuse_values(data);
      ++present;
      visit(rows[i], block[i][0], block[i] + 1);
    }
  });
  return present;
}

// A sparse X less a shift. Subtracting would fill in every zero, so for most columns the shift stays
// `implicit`: the caller takes it off the sums afterwards. That would cancel in a column with a large offset.
// But such a column has few zeros, so it is filled in.
class ShiftedRows {
 public:
  // fills(j) says whether column j is to be filled in.
  ShiftedRows(const Table& x, const double* shift, auto fills)
      : implicit(shift, shift + x.columns), x_(x), taken_(x.columns, 0.0) {
    for (Index j = 0; j < x.columns; ++j) {
      if (shift[j] == 0 || !fills(j)) continue;
      std::swap(implicit[j], taken_[j]);
      filled_.push_back(j);
    }
    filled_.push_back(x.columns);  // a sentinel
  }

  // Calls visit(column, value) for a row's entries and for the filled columns, in order.
  template <class Visit>
  void for_row(Index row, Visit&& visit) const {
    if (filled() == 0) return for_entries(x_, row, visit);
    const Index* next = filled_.data();
    for_entries(x_, row, [&](Index j, double value) {
      for (; *next < j; ++next) visit(*next, -taken_[*next]);
      next += *next == j;
      visit(j, value - taken_[j]);
    });
    for (; *next < x_.columns; ++next) visit(*next, -taken_[*next]);
  }

  Index filled() const { return std::ssize(filled_) - 1; }

  // A map has a row per column of X, and a last for the ones. This moves the implicit shift into that row.
  void absorb_shift(Matrix& map) const {
    if (map.empty()) return;
    multiply({1,
              map.columns(),
              x_.columns,
              {implicit.data(), 0},
              rows_of(map),
              into(map, x_.columns),
              Update::subtract});
  }
  // That row must be full.
  void absorb_shift(CompressedMatrix& map) const {
    for (Index j = 0; j < x_.columns; ++j) map.add_row(j, -implicit[j], &map.values[map.starts[x_.columns]]);
  }
  // Adds factor · [row, 1] · map to `out`, for a map that has absorbed the shift.
  void add_product(Index row, double factor, const Matrix& map, double* out) const {
    const auto add = [&, width = map.columns()](Index j, double value) {
      const double *const from = map[j], times = factor * value;
      for (Index c = 0; c < width; ++c) out[c] += times * from[c];
    };
    for_row(row, add);
    add(x_.columns, 1);
  }

  Vector implicit;

 private:
  Table x_;
  Vector taken_;
  Buffer<Index> filled_;
};

}  // namespace ridgekit
