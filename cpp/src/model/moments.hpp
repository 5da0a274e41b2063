#pragma once

#include "ridgekit/moments.hpp"
#include "rows/compressed.hpp"

namespace ridgekit {

// Some rows, as Moments keep them.
struct KeptChunk {
  bool is_sparse() const { return x.width > 0; }

  Matrix dense;             // [X, y, w], or [y, w] if X is sparse
  CompressedMatrix x = {};  // in that case
};

// All the rows that Moments keep, as one table.
class KeptRows {
 public:
  explicit KeptRows(const Moments& moments);
  KeptRows(std::shared_ptr<const KeptChunk> rows, Index predictors);
  KeptRows(const KeptRows&) = delete;

  const KeptChunk& chunk() const { return *rows_; }
  const Data& data() const { return data_; }

 private:
  std::shared_ptr<const KeptChunk> rows_;
  CompressedRows x_;
  Data data_;
};

}  // namespace ridgekit
