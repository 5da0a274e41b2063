// The product with ZZ' for wide data, as Σ s² aa' over the columns a. One pass over them touches only two
// short vectors, which stay in the cache.
#pragma once

#include "reduce/sparse_columns.hpp"

namespace ridgekit {

class OuterProducts {
 public:
  OuterProducts() = default;
  // Of the columns as they are stored, with no weights and no centring.
  OuterProducts(const SparseColumns& columns, const Vector& scales);

  bool empty() const { return factors_.empty(); }

  template <class T>
  Buffer<T> times(const Buffer<T>& u) const;

 private:
  template <class T, class Value>
  void add_columns(int part, int parts, const T* u, T* sums, Value value) const;

  // The columns are in order of length. Most are short, and those of one length share an unrolled loop.
  CompressedMatrix columns_;
  Buffer<Index> first_of_length_;
  Vector factors_;  // s²
};

}  // namespace ridgekit
