// A table's rows, group by group.
#pragma once

#include <span>

#include "ridgekit/data.hpp"

namespace ridgekit {

// As a rule this is a list of the rows. But a shuffled row of a table that is stored by columns costs a cache
// miss in each column. Such rows are read once in their own order, and copied to their groups.
class Regrouped {
 public:
  // A family's `offset`, if there is one, goes with the rows.
  Regrouped(const Data& data, std::span<const Index> codes, Index groups, const Table& offset = {});
  Regrouped(const Regrouped&) = delete;

  Data operator[](Index group) const {
    return all_.slice(starts_[group], starts_[group + 1] - starts_[group]);
  }
  const Table& offset() const { return offset_; }

 private:
  void copy_rows(std::span<const Index> codes, Index groups);

  Data all_;
  Table offset_;
  Buffer<Index> starts_, order_;
  Vector copy_;
};

}  // namespace ridgekit
