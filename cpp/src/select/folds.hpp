// The folds of cv, and sums over their rows.
#pragma once

#include <functional>
#include <memory>

#include "reduce/reduce.hpp"
#include "ridgekit/moments.hpp"

namespace ridgekit {

// The given folds, checked, or else contiguous ones, which point into `rows`.
Buffer<Fold> folds_to_use(const Data& data, const Folds& asked, bool copies_count_once, Buffer<Index>& rows);

// The folds cut the rows into pieces: the test rows of each, and any that none tests. Each piece of tall data
// is read once. As a rule a fold trains on whole pieces, and so needs only their sums. These are only ever
// added: taking a piece from the total would lose what an outlier in it has swamped.
class SplitRows {
 public:
  // `data` must outlive it.
  SplitRows(const Data& data, const Folds& asked, bool intercept, bool copies_count_once = false);
  SplitRows(const SplitRows&) = delete;

  // Whether the pieces would be summed.
  static bool repays(const Data& data, const Folds& asked);

  const Buffer<Fold>& folds() const { return folds_; }
  bool has_sums() const { return !sums_.empty(); }

  // Each lists the pieces that make up some rows. It is empty if none do, or if there are no sums.
  Buffer<Index> train_pieces(Index fold) const;
  Buffer<Index> test_pieces(Index fold) const;
  Buffer<Index> all_pieces() const;

  // Null for no pieces.
  std::unique_ptr<ShiftedSums> sums_of(const Buffer<Index>& pieces) const;
  // Each piece's R factor, for data that are too ill conditioned for the sums.
  std::vector<RowFactor> factor_pieces() const;

 private:
  void cut_by_tests();
  Buffer<Index> pieces_of(const Selection& rows) const;
  void for_pieces(const std::function<void(Index piece, const Data& rows)>& visit) const;

  const Data& data_;
  Buffer<Index> fold_rows_, piece_rows_;  // what the folds and the pieces point into
  Buffer<Fold> folds_;
  Buffer<Selection> pieces_;
  Buffer<Index> piece_of_;  // each table row's, or −1; empty for contiguous folds
  Vector shift_;
  std::vector<CrossProducts> sums_;
};

inline Data with_rows(const Data& data, const Selection& rows) {
  return {data.x, data.y, data.weights, rows, data.levels};
}

}  // namespace ridgekit
