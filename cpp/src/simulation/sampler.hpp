// Draws α̂ and RSS for blocks of replications.
#pragma once

#include "select/lane_selector.hpp"
#include "simulation/wishart.hpp"

namespace ridgekit {

// y for a block of replications, a column for each.
struct Responses {
  Matrix centred;
  Vector means;
};

class Sampler {
 public:
  // With `keeps_rows`, responses() can follow each draw, once. The arguments must outlive the Sampler.
  Sampler(const Scenario& scenario, const ErrorLaw& errors, std::uint64_t key, bool keeps_rows,
          SpectraBlock& block);

  void set(const Setting& setting, bool loadings);
  void set(const WishartDesigns& designs);  // responses() cannot follow
  void draw(Index first_replication, Index count);
  Responses responses();
  Vector leave_one_out(const Responses& y) const;  // the k of each replication

 private:
  // Errors are drawn afresh for every row, so every row counts.
  RowCount row_count() const {
    return {static_cast<double>(scenario_.n), rank_of(scenario_), !has_ols(scenario_)};
  }
  // Fills `errors_` at unit σ², and `projections_` with basis' times them.
  void draw_all_errors(const Draws& draws);

  const Scenario& scenario_;
  const ErrorLaw& law_;
  std::uint64_t key_;
  SpectraBlock& block_;
  const Setting* setting_ = nullptr;
  Draws draws_ = {};
  Vector sd_;                       // of α̂, if the lanes share a design
  Vector truth_, noise_, moments_;  // per component and lane
  Vector errors_, projections_;
};

}  // namespace ridgekit
