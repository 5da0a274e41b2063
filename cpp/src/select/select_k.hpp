// k for every target of one problem, by any method.
#pragma once

#include "reduce/reduce.hpp"

namespace ridgekit {

struct Selected {
  Vector k;
  Matrix factors;     // for a family: a column per target
  Vector value = {};  // the least mean error of loo or cv; that of another criterion only if it is asked for
};

class SplitRows;

struct Tuning {
  Folds folds = {};
  bool shared_k = false;
  bool wants_values = false;
  const SplitRows* split = nullptr;  // the rows in those folds, if they have been summed already
};
inline Tuning tuning_of(const FitOptions& options) { return {options.folds, options.shared_k}; }

// What the method asks of a reduction, and of its decomposition.
Demand demand_of(const Choice& choice);
Detail detail_for(const Choice& choice);

// Whether the OLS estimate can stand in for the spectrum, as it can for hkb.
bool needs_only_sums(const Choice& choice);

// Refuses, before any work, a method that needs rows or true coefficients which are not there.
void check_available(const Choice& choice, bool has_rows);

// k with no decomposition, if the method allows: a given k, or a rule that needs only sums. Throws
// UndefinedRule.
std::optional<Selected> select_directly(const Choice& choice, const Problem& problem);

// Throws UndefinedRule. `data` may be null, unless the method is loo or cv.
Selected select_k(const Choice& choice, const Problem& problem, const Decomposition& decomposition,
                  const Data* data, const Tuning& tuning);
// For a method that needs only the spectrum.
Selected select_k(const Choice& choice, const Basis& basis, const Spectrum& spectrum,
                  const Tuning& tuning = {});

}  // namespace ridgekit
