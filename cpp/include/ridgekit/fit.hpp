// One ridge fit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "ridgekit/choice.hpp"
#include "ridgekit/data.hpp"
#include "ridgekit/moments.hpp"
#include "ridgekit/penalty.hpp"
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

// How fit() treats a sparse X. Dense data always take the direct route.
enum class Solver {
  automatic,  // direct for a modest problem, and for a choice of k that needs it
  direct,     // reduces the rows to a matrix and factors it, which gives every figure
  iterative,  // takes only products with X, in memory that grows with its nonzeros; gives no inference
};

struct FitOptions {
  Scale scale = Scale::sd;
  bool intercept = true;
  Folds folds = {};
  Execution execution = {};
  const Penalty* penalty = nullptr;  // none means the same for every column
  bool shared_k = false;             // one k for all targets, from their summed criterion
  Solver solver = Solver::automatic;
  // Told what share of an iterative fit is done, on the calling thread.
  const std::function<void(double)>* progress = nullptr;
};

// How a fit was computed. The library picks the cheapest way that is accurate enough; see docs/numerics.md.
struct Route {
  enum class Form {
    gram,       // the cross-products of the columns
    dual,       // those of the rows, for wide data
    qr,         // an R factor of the rows
    svd,        // the singular value decomposition of wide data
    iterative,  // conjugate gradients, for large sparse data
  };

  Form form = Form::gram;
  bool deflated = false;  // some columns, or wide sparse rows, were proved to depend exactly on the others
  bool refined = false;   // the coefficients took a step of iterative refinement against the rows

  bool operator==(const Route&) const = default;
};

struct Reduction;  // private to the library

// Owns all that it holds: O(p²) numbers, or up to the size of X for wide data.
struct Fit {
  Vector k;  // per target; NaN for a family that names none
  Vector intercept;
  Matrix coef;  // a row per target, in the caller's units
  Route route;
  Vector cv_error;  // if loo or cv chose k: the weighted mean of its squared held-out errors, per target
  Matrix effects;   // of the absorbed levels, which add to the intercept: a row per target

  // For inference.
  Basis basis;
  Matrix factors;                              // a family's shrinkage: a column per target
  std::optional<Spectrum> spectrum;            // as much of it as choosing k needed
  std::shared_ptr<const Reduction> reduction;  // what the rest would be computed from
};

// Throws BadValue, UndefinedRule or another Error.
Fit fit(const Data& data, const Choice& choice = {}, const FitOptions& options = {});
Fit fit(const Moments& moments, const Choice& choice = {}, const FitOptions& options = {});

// Writes x.rows × targets predictions, row-major.
void predict(const Fit& fit, const Table& x, double* predictions, const Execution& execution = {});

// For a fit that absorbed an effect, which needs each row's level too.
void predict(const Fit& fit, const Table& x, const Table& levels, double* predictions,
             const Execution& execution = {});

// Keeps memory between fits: after the first two, further small fits of one shape do not touch the heap.
// Use one per thread.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // The result lasts until the next call.
  const Fit& fit(const Data& data, const Choice& choice = {}, const FitOptions& options = {});

 private:
  struct Place {
    alignas(Fit) std::byte bytes[sizeof(Fit)];
  };

  detail::Pool pool_;
  Place places_[2];
  Fit* last_ = nullptr;  // in one of them
};

}  // namespace ridgekit
