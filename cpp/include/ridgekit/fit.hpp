// One ridge fit.
#pragma once

#include <optional>
#include <span>

#include "ridgekit/choice.hpp"
#include "ridgekit/data.hpp"
#include "ridgekit/moments.hpp"
#include "ridgekit/runtime.hpp"
#include "ridgekit/spectrum.hpp"

namespace ridgekit {

// Rows of the caller's tables.
struct Fold {
  Selection train;
  Selection test;
};

// For "cv": the given folds, or else this many contiguous ones.
struct Folds {
  std::span<const Fold> given = {};
  Index count = 5;
};

struct FitOptions {
  Scale scale = Scale::sd;
  bool intercept = true;
  Folds folds = {};
  Execution execution = {};
};

// Owns all that it holds: O(p²) numbers, or up to the size of X for wide data.
struct Fit {
  Vector k;  // per target; NaN for a family that names none
  Vector intercept;
  Matrix coef;  // a row per target, in the caller's units

  // For inference.
  Problem problem;
  std::optional<Spectrum> spectrum;  // if choosing k needed all of it
  Matrix factors;                    // a family's shrinkage: a column per target
};

// Throws BadValue, UndefinedRule or another Error.
Fit fit(const Data& data, const Choice& choice = {}, const FitOptions& options = {});
Fit fit(const Moments& moments, const Choice& choice = {}, const FitOptions& options = {});

// Writes x.rows × targets predictions, row-major.
void predict(const Fit& fit, const Table& x, double* predictions, const Execution& execution = {});

namespace detail {

// Blocks of memory kept for reuse, in a list per power of two.
struct Pool {
  static constexpr int kClasses = 21;

  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  void* lists[kClasses] = {};
};

}  // namespace detail

// Keeps memory between fits: after the first two, further small fits of one shape do not touch the heap.
// Use one per thread.
class Workspace {
 public:
  // The result lasts until the next call.
  const Fit& fit(const Data& data, const Choice& choice = {}, const FitOptions& options = {});

 private:
  detail::Pool pool_;
  Fit last_;
};

}  // namespace ridgekit
