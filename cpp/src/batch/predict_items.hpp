#pragma once

#include <span>

#include "ridgekit/data.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

// Each row's prediction by the item that `items` names for it, or NaN if that is negative. `coef` has a row
// of slopes for each intercept.
void predict_items(const Table& x, std::span<const Index> items, std::span<const double> intercepts,
                   std::span<const double> coef, double* predictions, const Execution& execution);

}  // namespace ridgekit
