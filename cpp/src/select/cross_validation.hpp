#pragma once

#include "model/row_count.hpp"
#include "select/curve_search.hpp"
#include "select/folds.hpp"
#include "select/select_k.hpp"

namespace ridgekit {

// Minimises the mean error over the folds, for the group's targets. Each fold refits the unpenalised terms
// and keeps the problem's scales, so that k means the same in all.
void cross_validated_k(const Data& data, const Problem& problem, const Tuning& tuning,
                       const TargetGroup& group, Minima minima);

}  // namespace ridgekit
