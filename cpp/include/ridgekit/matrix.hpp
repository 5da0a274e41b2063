// The containers that results come in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace ridgekit {

using Index = std::ptrdiff_t;

namespace detail {

// Blocks of memory kept for reuse, in a list per power of two.
struct Pool {
  static constexpr int kClasses = 21;

  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  void* lists[kClasses] = {};
};

void* allocate(std::size_t bytes);
void release(void* block, std::size_t bytes) noexcept;

// Aligns to cache lines, recycles through the running Workspace, and leaves numbers uninitialised.
template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class U>
  Allocator(const Allocator<U>&) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { release(block, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const Allocator&) const = default;
};

}  // namespace detail

// A std::vector, except that Buffer<double>(n) is uninitialised.
template <class T>
using Buffer = std::vector<T, detail::Allocator<T>>;
using Vector = Buffer<double>;

// Rows are padded to this many numbers, the widest SIMD vector, so that kernels need no tails.
inline constexpr Index kPadding = 8;
constexpr Index padded(Index count) { return (count + kPadding - 1) & -kPadding; }

// Row-major, with rows stride() numbers apart. Write m[row][column].
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns) : Matrix(rows, columns, stride_for(columns)) { clear(); }

  static Matrix uninitialized(Index rows, Index columns) { return {rows, columns, stride_for(columns)}; }

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index stride() const { return stride_; }
  bool empty() const { return rows_ == 0 || columns_ == 0; }
  double* operator[](Index row) { return values_.data() + row * stride_; }
  const double* operator[](Index row) const { return values_.data() + row * stride_; }

  void clear() { std::fill(values_.begin(), values_.end(), 0.0); }
  void keep_rows(Index rows) { rows_ = rows; }

 private:
  // Row 0 always exists, so that a loop over no rows may still point at one of its columns.
  Matrix(Index rows, Index columns, Index stride)
      : values_(static_cast<std::size_t>(std::max<Index>(rows, 1) * stride)),
        rows_(rows),
        columns_(columns),
        stride_(stride) {}

  // Rows a multiple of 1 KiB apart would compete for the same cache sets.
  static Index stride_for(Index columns) {
    return padded(columns) + (padded(columns) % 128 == 0 ? kPadding : 0);
  }

  Vector values_;
  Index rows_ = 0;
  Index columns_ = 0;
  Index stride_ = 0;
};

}  // namespace ridgekit
