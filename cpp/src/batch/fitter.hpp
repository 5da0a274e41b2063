// One thread's share of a batch: small problems are gathered into SIMD lanes, and whatever the
// lanes cannot fit accurately is fitted alone.
#pragma once

#include <functional>
#include <optional>

#include "batch/kernels.hpp"
#include "ridgekit/batch.hpp"
#include "select/lane_selector.hpp"

namespace ridgekit {

// The table that lies so many bytes further on, as the next item of a stack does.
inline Table moved(Table table, Index bytes) {
  table.data = static_cast<const char*>(table.data) + bytes;
  return table;
}

inline Data item_of(const Stack& stack, Index item) {
  const Data& first = stack.first;
  return {moved(first.x, item * stack.x_stride), moved(first.y, item * stack.y_stride),
          moved(first.weights, item * stack.weight_stride), first.rows};
}

void check_stack(const Stack& stack);
void check_groups(const Data& data, std::span<const Index> codes, Index groups, const FitOptions& options);

// Room for the results, after checking what all batches need.
Fits begin_fits(const Data& data, Index items, const Choice& choice, const FitOptions& options, Keep keep);

// Whether problems of this size, method and penalty go through the lanes at all.
bool fits_in_lanes(const Fits& fits, const Choice& choice, const FitOptions& options);

// An item with more rows than this gains nothing from the lanes.
Index most_lane_rows(Index predictors, const Choice& choice);

// A rough count of the operations in one item.
double item_cost(Index rows, Index predictors, const Choice& choice);

void record_failure(Fits& fits, Index item, Status status);

class BatchFitter {
 public:
  using RowsOf = std::function<Data(Index item)>;
  using FitAlone = std::function<Fit(Index item)>;

  BatchFitter(const Choice& choice, const FitOptions& options, Fits& fits, RowsOf rows_of,
              FitAlone fit_alone);

  // `products` is the upper triangle of [X, 1, y]'[X, 1, y] less `shift`, still to be multiplied by
  // `weight`. The item may be fitted alone at any time up to the next flush().
  void add(Index item, const double* products, Index stride, const double* shift, double rows,
           double weight = 1);
  // Fits `count` items from `first` on, at most a vector of them, with none waiting.
  void fit_lanes(Index first, Index count, const LaneRows& rows);
  void add_alone(Index item);
  // `rows` are those of the waiting items, if the lanes hold them already.
  void flush(const LaneRows* rows = nullptr);

 private:
  double* claim(Index count);
  void discount_copies(Index used);
  LaneRows gather_rows(Index used);
  void record_lane(Index lane, double k);

  const Choice& choice_;
  Fits& fits_;
  RowsOf rows_of_;
  FitAlone fit_alone_;
  Index lanes_, filled_ = 0;
  Index items_[kPadding] = {};

  Vector stretches_;
  Matrix item_rows_;             // for loo: the items' rows, a lane after another,
  Vector lane_rows_, left_out_;  // the same across the lanes, and the kernel's work
  Buffer<Vector> storage_;
  double *products_, *shift_, *rows_, *carried_, *coef_, *figures_;
  LaneProblems problems_;
  LaneProblems penalized_;  // the same, without any unpenalised columns
  std::optional<SpectraBlock> block_;
  std::optional<LaneSelector> selector_;
};

}  // namespace ridgekit
