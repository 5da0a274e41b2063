// Products with some columns of a sparse X, centred and weighted. They are nearly all of an iterative fit's
// time.
#pragma once

#include "model/sparse_basis.hpp"
#include "runtime/compiler.hpp"

namespace ridgekit {

// An entry of two vectors that are multiplied at once. They fit every processor's SIMD registers, and cost
// little more than one; four would crowd the cache. Below, T is a double or a Pair.
struct alignas(16) Pair {
  static constexpr Index kLanes = 2;

  Pair() = default;
  Pair(double value) : lane{value, value} {}

  friend Pair operator+(Pair a, const Pair& b) { return a += b; }
  friend Pair operator-(Pair a, const Pair& b) { return a -= b; }
  friend Pair operator*(Pair a, const Pair& b) {
    for (Index i = 0; i < kLanes; ++i) a.lane[i] *= b.lane[i];
    return a;
  }
  Pair& operator+=(const Pair& b) {
    for (Index i = 0; i < kLanes; ++i) lane[i] += b.lane[i];
    return *this;
  }
  Pair& operator-=(const Pair& b) {
    for (Index i = 0; i < kLanes; ++i) lane[i] -= b.lane[i];
    return *this;
  }

  double lane[kLanes];
};

template <class T, class Other>
T dot(const Buffer<T>& a, const Buffer<Other>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), T(0.0));
}

// a += factor · b
template <class T>
void add_multiple(Buffer<T>& a, const T& factor, const Buffer<T>& b) {
  for (Index i = 0; i < std::ssize(a); ++i) a[i] += factor * b[i];
}

template <class T>
void add_to(Buffer<T>& a, const Buffer<T>& b) {
  add_multiple(a, T(1.0), b);
}

// C = √w · (X − centre), for the rows of positive weight. X is read in place, and must outlive it. But if
// that would take work in every product, to skip rows, fill in columns or pass over many unused ones, the
// nonzeros are packed.
class SparseColumns {
 public:
  SparseColumns() = default;
  SparseColumns(const Table& x, const Basis& basis, const WeightedRows& present,
                std::span<const Index> columns);
  explicit SparseColumns(CompressedMatrix as_it_is);
  SparseColumns(SparseColumns&&) = default;
  SparseColumns& operator=(SparseColumns&&) = default;

  const Vector& roots() const { return roots_; }
  Index rows() const { return std::ssize(roots_); }
  Index columns() const { return std::ssize(offsets_); }

  template <class T>
  Buffer<T> times(const Buffer<T>& v) const;  // Cv
  template <class T>
  Buffer<T> transposed_times(const Buffer<T>& u) const;  // C'u
  template <class T>
  Buffer<T> gram_times(const Buffer<T>& v) const;  // C'Cv, in one pass

  Buffer<Index> entries_per_column() const;

  // Some of the columns as rows, with no weights and no centring, given entries_per_column().
  CompressedMatrix transposed(std::span<const Index> chosen, Buffer<Index> counts) const;

  // Roughly the squared length of each row, once the first columns are multiplied by `scales`.
  Vector row_squares(Vector scales) const;
  // Σᵢ weightᵢ xᵢⱼ² over each column's entries, in place of w and with no implicit centring.
  Vector column_squares(const double* weights) const;

 private:
  void pack(const ShiftedRows& centred, const CompressedRows& x, bool all_ones, std::span<const Index> rows,
            std::span<const Index> columns);

  // Vectors have an entry per column of C, and the nonzeros name stored columns. These go between the two.
  template <class T>
  Buffer<T> to_stored(Buffer<T> v) const;
  template <class T>
  Buffer<T> from_stored(Buffer<T> v) const;

  double value(Index entry) const { return x_.values ? x_.values[entry] : 1; }
  Index entries() const { return x_.starts[rows()] - x_.starts[0]; }
  template <class T>
  RIDGEKIT_INLINE inline T row_times(Index i, const T* v) const;
  template <class T, class Factor>
  Buffer<T> sum_rows(Factor factor_of) const;
  int parts() const { return parts_for(entries(), x_.width); }
  Index first_row(int part, int parts) const;

  CompressedRows x_;
  Buffer<Index> stored_;  // which of its columns each of C's is; empty if they are the same
  CompressedMatrix packed_;
  Vector roots_;    // √w
  Vector offsets_;  // the part of each mean that is still to be taken off
};

}  // namespace ridgekit
