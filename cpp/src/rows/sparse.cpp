// Every layout is brought to sorted rows without duplicates, so that the rest of the core knows only one.
#include "ridgekit/sparse.hpp"

#include <cmath>

#include "rows/compressed.hpp"
#include "rows/rows.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

template <class T>
bool is_array_of(const Table& list, Type type) {
  return list.type == type && list.row_stride == sizeof(T) && !list.separate &&
         reinterpret_cast<std::uintptr_t>(list.data) % alignof(T) == 0;
}

// The first `count` numbers of a list. Any that is not from 0 to `most` becomes −1.
template <class Integer>
Buffer<Integer> read_integers(const Table& list, Index count, Index most) {
  constexpr Index kBlock = 1024;
  Buffer<Integer> result(count);
  double block[kBlock];
  for_blocks(count, kBlock, 0, 1, [&](Index first, Index size) {
    linalg_kernels().load(list, {.first = first, .count = size}, nullptr, block, 1);
    std::transform(block, block + size, result.data() + first, [=](double value) {
      return static_cast<Integer>(value >= 0 && value <= static_cast<double>(most) ? value : -1);
    });
  });
  return result;
}

bool are_below(std::span<const std::int32_t> indices, Index limit) {
  std::uint32_t strays = 0;
  for (const std::int32_t index : indices)
    strays |= static_cast<std::uint32_t>(index) >= static_cast<std::uint32_t>(limit);
  return strays == 0;
}

}  // namespace

SparseMatrix::SparseMatrix(Format format, Index rows, Index columns, const Table& starts,
                           const Table& indices, const Table& values)
    : width_(format == Format::csr ? columns : rows) {
  constexpr Index kMostLines = std::numeric_limits<std::int32_t>::max();
  require(std::min(rows, columns) >= 0, "a table has a negative size");
  if (std::max(rows, columns) > kMostLines)
    fail(Status::too_large, "a sparse matrix may have at most ", kMostLines, " rows and columns");
  const Index lines = format == Format::csr ? rows : columns;
  require(starts.columns == 1 && indices.columns == 1 && values.columns == 1 && starts.rows == lines + 1,
          "the sparse matrix is damaged: it needs ", lines + 1, " starts, and lists of indices and values");
  starts_ = read_integers<Index>(starts, lines + 1, std::min(indices.rows, values.rows));
  require(starts_[0] == 0 && std::ranges::is_sorted(starts_),
          "the sparse matrix is damaged: its starts must rise from 0 to at most the number of its entries");

  const Index entries = starts_.back();
  view_ = {starts_.data(), static_cast<const std::int32_t*>(indices.data),
           static_cast<const double*>(values.data)};
  if (!is_array_of<std::int32_t>(indices, Type::i32))
    view_.columns = (columns_ = read_integers<std::int32_t>(indices, entries, width_)).data();
  require(are_below({view_.columns, view_.columns + entries}, width_),
          "the sparse matrix is damaged: an index is not from 0 to ", width_ - 1);
  if (!is_array_of<double>(values, Type::f64)) {
    values_.resize(entries);
    linalg_kernels().load(values, {.count = entries}, nullptr, values_.data(), 1);
    view_.values = values_.data();
  }

  const auto held = [&] { return std::span(view_.values, static_cast<std::size_t>(starts_.back())); };
  if (std::ranges::all_of(held(), [](double value) { return value == 1; }))
    view_.values = nullptr, values_ = Vector();

  // Transposing sorts.
  if (format == Format::csc || !is_sorted()) {
    if (format == Format::csr) transpose();
    transpose();
    merge_duplicates(values.type == Type::boolean);
  }
  view_.width = width_;
  view_.has_tiny_values = view_.values && has_tiny_values(held());
}

// Strictly, in each row: the indices may fall or repeat only where a row begins.
bool SparseMatrix::is_sorted() const {
  const std::int32_t* const columns = view_.columns;
  const Index entries = starts_.back();
  Index falls = 0;
  for (Index entry = 1; entry < entries; ++entry) falls += columns[entry] <= columns[entry - 1];
  for (Index i = 1; i + 1 < std::ssize(starts_); ++i) {
    const Index first = starts_[i];
    falls -= first > 0 && first < starts_[i + 1] && columns[first] <= columns[first - 1];
  }
  return falls == 0;
}

void SparseMatrix::transpose() {
  view_.width = width_;
  CompressedMatrix turned = ridgekit::transpose(view_, std::ssize(starts_) - 1);
  width_ = turned.width;
  starts_ = std::move(turned.starts), columns_ = std::move(turned.columns),
  values_ = std::move(turned.values);
  view_ = {starts_.data(), columns_.data(), view_.values ? values_.data() : nullptr};
}

// True and true make true, as in SciPy.
void SparseMatrix::merge_duplicates(bool are_flags) {
  if (is_sorted()) return;
  if (!view_.values) view_.values = (values_ = Vector(columns_.size(), 1.0)).data();
  Index kept = 0;
  for (Index i = 0, entry = 0; i + 1 < std::ssize(starts_); starts_[++i] = kept) {
    for (; entry < starts_[i + 1]; ++entry) {
      if (kept > starts_[i] && columns_[kept - 1] == columns_[entry]) {
        double& sum = values_[kept - 1];
        sum = are_flags ? std::max(sum, values_[entry]) : sum + values_[entry];
      } else {
        columns_[kept] = columns_[entry];
        values_[kept++] = values_[entry];
      }
    }
  }
}

}  // namespace ridgekit
