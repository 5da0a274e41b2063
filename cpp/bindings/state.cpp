// Fits and Moments as dictionaries of plain values, for files and pickles. The keys of a fit are
// part of the saved-model format. Nothing read back is trusted to have the right shape.
#include <cmath>
#include <numeric>

#include "convert.hpp"
#include "model/basis.hpp"
#include "model/moments.hpp"
#include "ridgekit/sparse.hpp"
#include "rows/sparse_rows.hpp"
#include "runtime/message.hpp"
#include "tolerances.hpp"

namespace ridgekit::python {
namespace {

template <class T>
T entry(const py::dict& state, const char* key) {
  require(state.contains(key), "the entry '", key, "' is absent");
  try {
    return state[key].cast<T>();
  } catch (const std::exception&) {
    fail(Status::invalid_argument, "the entry '", key, "' has the wrong type");
  }
}

// Any values, with a count of `size` unless that is negative.
Vector any_vector(const py::dict& state, const char* key, Index size) {
  const auto array = entry<Doubles>(state, key);
  require(size < 0 || array.size() == size, "the entry '", key, "' has ", array.size(), " numbers, where ",
          size, " are needed");
  return Vector(array.data(), array.data() + array.size());
}

Vector vector(const py::dict& state, const char* key, Index size, double least = -HUGE_VAL) {
  Vector values = any_vector(state, key, size);
  for (const double value : values)
    require(std::isfinite(value) && value >= least, "the entry '", key, "' holds the impossible value ",
            value);
  return values;
}

Matrix matrix(const py::dict& state, const char* key, Index rows, Index columns) {
  const Vector values = vector(state, key, rows * columns);
  Matrix result(rows, columns);
  for (Index i = 0; i < rows; ++i) std::copy_n(values.data() + i * columns, columns, result[i]);
  return result;
}

// Ascending positions among the predictors.
Buffer<Index> positions(const py::dict& state, const char* key, Index predictors) {
  Buffer<Index> result;
  for (const double value : vector(state, key, -1, 0)) {
    require(value < static_cast<double>(predictors) && value == std::floor(value) &&
                (result.empty() || value > static_cast<double>(result.back())),
            "the entry '", key, "' holds the impossible value ", value);
    result.push_back(static_cast<Index>(value));
  }
  return result;
}

// Such a fit has an estimated spectrum, and its levels' effects in place of their means.
bool is_iterative(const py::dict& state) { return state.contains("counts"); }

// These entries are there only if a penalty was in force.
void save_penalty(const Basis& basis, py::dict& state) {
  const Mixing& mixing = basis.mixing;
  state.attr("update")(
      "active"_a = to_array(basis.active), "mixed"_a = to_array(mixing.columns),
      "unpenalized_columns"_a = to_array(mixing.unpenalized), "mixed_divisors"_a = to_array(mixing.divisors),
      "mixed_slopes"_a = to_array(mixing.slopes), "mixed_fixed"_a = to_array(mixing.fixed),
      "mixed_whitening"_a = to_array(mixing.whitening), "mixed_noise"_a = to_array(mixing.noise),
      "level_means"_a = to_array(basis.level_means), "level_weights"_a = to_array(basis.level_weights));
}

void restore_penalty(const py::dict& state, Basis& basis) {
  const Index p = basis.predictors, m = basis.targets;
  Mixing& mixing = basis.mixing;
  basis.penalized_alike = false;
  basis.active = positions(state, "active", p);
  mixing.columns = positions(state, "mixed", p);
  mixing.unpenalized = positions(state, "unpenalized_columns", p);
  require(std::ranges::includes(mixing.columns, mixing.unpenalized),
          "the entry 'mixed' lacks an unpenalised column");
  for (const Index j : basis.active)
    require(basis.norm[j] > 0 || std::ranges::binary_search(mixing.columns, j),
            "the entry 'active' holds a constant column");
  const Index count = std::ssize(mixing.columns);
  if (count > 0) mixing.divisors = vector(state, "mixed_divisors", count, 0);
  if (count > 0 && !is_iterative(state)) {
    mixing.slopes = matrix(state, "mixed_slopes", count, basis.order());
    mixing.fixed = matrix(state, "mixed_fixed", count, m);
    mixing.whitening = matrix(state, "mixed_whitening", count, std::ssize(mixing.unpenalized));
    mixing.noise = vector(state, "mixed_noise", basis.order(), 0);
  }
  basis.level_weights = vector(state, "level_weights", -1, 0);
  if (!is_iterative(state))
    basis.level_means = matrix(state, "level_means", std::ssize(basis.level_weights), p + m);
  basis.absorbed = std::ranges::count_if(basis.level_weights, [](double weight) { return weight > 0; });
  require(basis.absorbed > 0 || basis.level_weights.empty(), "the entry 'level_weights' is all zero");
}

// A state has at most one sparse matrix, and only if X was sparse.
void save_sparse(const CompressedMatrix& matrix, py::dict& state) {
  state.attr("update")(
      "sparse_width"_a = matrix.width, "sparse_starts"_a = to_array(matrix.starts),
      "sparse_columns"_a = to_array(Buffer<Index>(matrix.columns.begin(), matrix.columns.end())),
      "sparse_values"_a = to_array(matrix.values));
}

bool has_sparse(const py::dict& state) { return state.contains("sparse_width"); }

CompressedMatrix restore_sparse(const py::dict& state, Index rows) {
  const Index width = entry<Index>(state, "sparse_width");
  const Vector starts = vector(state, "sparse_starts", rows + 1),
               columns = vector(state, "sparse_columns", -1),
               values = vector(state, "sparse_values", std::ssize(columns));
  const auto table = [](const Vector& list) { return Table::vector(list.data(), std::ssize(list)); };
  const SparseMatrix checked(SparseMatrix::Format::csr, rows, width, table(starts), table(columns),
                             table(values));
  CompressedMatrix matrix{width};
  append_rows(checked.table(), {.count = rows}, matrix);
  return matrix;
}

py::dict fit_state(const Fit& fit, const Model& model) {
  const Basis& basis = model.basis;
  const Spectrum& spectrum = model.spectrum;
  py::dict state("scale"_a = name_of(basis.scale), "has_intercept"_a = basis.intercept, "rows"_a = basis.rows,
                 "effective_rows"_a = basis.sample_size, "weight"_a = basis.weight,
                 "centre"_a = to_array(basis.centre), "remainder"_a = to_array(basis.remainder),
                 "norm"_a = to_array(basis.norm), "stretch"_a = to_array(basis.length),
                 "lam"_a = to_array(spectrum.lam), "vectors"_a = to_array(spectrum.vectors),
                 "alpha"_a = to_array(spectrum.alpha), "rss"_a = to_array(spectrum.rss),
                 "k"_a = to_array(fit.k), "intercept"_a = to_array(fit.intercept),
                 "coef"_a = to_array(fit.coef), "factors"_a = to_array(fit.factors));
  if (!basis.distinct_rows.empty()) state["distinct_rows"] = to_array(basis.distinct_rows);
  if (spectrum.error > kPromisedError) state["error"] = spectrum.error, state["blur"] = spectrum.blur;
  if (spectrum.estimated)
    state["counts"] = to_array(spectrum.counts), state["effects"] = to_array(fit.effects);
  if (spectrum.spread) save_sparse(*spectrum.spread, state);
  if (!basis.penalized_alike) save_penalty(basis, state);
  if (!fit.cv_error.empty()) state["cv_error"] = to_array(fit.cv_error);
  return state;
}

Fit restore_fit(const py::dict& state, Index p, Index m) {
  constexpr double kPositive = std::numeric_limits<double>::min();
  Fit fit;
  Basis& basis = fit.basis;
  basis.scale = scale_of(entry<std::string>(state, "scale"));
  basis.intercept = entry<bool>(state, "has_intercept");
  basis.predictors = p;
  basis.targets = m;
  basis.rows = entry<Index>(state, "rows");
  basis.sample_size = vector(state, "effective_rows", 1, kPositive)[0];
  basis.weight = vector(state, "weight", 1, kPositive)[0];
  basis.centre = vector(state, "centre", p + m);
  basis.remainder = vector(state, "remainder", p + m);
  basis.norm = vector(state, "norm", p + m, 0);
  if (state.contains("distinct_rows")) basis.distinct_rows = vector(state, "distinct_rows", m, 1);
  for (Index j = 0; j < p; ++j) {
    if (basis.norm[j] > 0) basis.active.push_back(j);
  }
  if (state.contains("active")) restore_penalty(state, basis);
  require(basis.rows > 0 && py::isinstance<py::bool_>(state["has_intercept"]),
          "the entry 'rows' or 'has_intercept' is impossible");
  basis.length = vector(state, "stretch", basis.order(), kPositive);
  Vector lam = vector(state, "lam", -1, kPositive);
  const Index rank = std::ssize(lam);
  const bool iterative = is_iterative(state);
  require(rank <= basis.order() || iterative, "there are more eigenvalues than columns");
  // A model leaves out an error that is within the promise. The spectrum itself then bounds it.
  const double mean = std::reduce(lam.begin(), lam.end()) / static_cast<double>(std::max<Index>(rank, 1));
  const double rounding = mean * cross_product_rounding(basis.sample_size, static_cast<double>(p));
  const double error = rank > 0 ? std::min(kPromisedError, rounding / lam.back()) : 0;
  const bool rough = state.contains("error");
  const auto spread = has_sparse(state)
                          ? std::make_shared<const CompressedMatrix>(restore_sparse(state, basis.order()))
                          : nullptr;
  fit.spectrum = {
      std::move(lam),
      iterative ? Matrix() : matrix(state, "vectors", spread ? spread->width : basis.order(), rank),
      matrix(state, "alpha", rank, m),
      vector(state, "rss", m, rough ? -HUGE_VAL : 0),
      rough ? any_vector(state, "error", 1)[0] : error,
      rough ? vector(state, "blur", 1, 0)[0] : 0};
  fit.spectrum->spread = spread;
  fit.k = any_vector(state, "k", m);
  fit.intercept = vector(state, "intercept", m);
  fit.coef = matrix(state, "coef", m, p);
  fit.effects = iterative ? matrix(state, "effects", m, std::ssize(basis.level_weights))
                          : level_effects(basis, fit.coef);
  if (iterative) {
    fit.route.form = Route::Form::iterative;
    fit.spectrum->estimated = true;
    fit.spectrum->counts = vector(state, "counts", rank, 0);
  }
  if (state.contains("cv_error")) fit.cv_error = any_vector(state, "cv_error", m);
  if (entry<Doubles>(state, "factors").size() > 0) fit.factors = matrix(state, "factors", rank, m);
  for (const double k : fit.k)
    require(k >= 0 || !fit.factors.empty(), "the entry 'k' holds the impossible value ", k);
  return fit;
}

py::dict moments_state(const Moments& moments) {
  if (moments.keeps_rows() && moments.rows > 0) {
    const KeptRows kept(moments);
    py::dict state("predictors"_a = moments.predictors, "kept"_a = to_array(kept.chunk().dense));
    if (kept.chunk().is_sparse()) save_sparse(kept.chunk().x, state);
    return state;
  }
  const bool is_blank = moments.keeps_rows() && moments.predictors > 0;
  const RowFactor blank = is_blank ? RowFactor(moments.predictors, moments.targets) : RowFactor();
  const RowFactor& factor = is_blank ? blank : moments.factor;
  return py::dict("rows"_a = factor.rows, "shift"_a = to_array(factor.shift),
                  "triangle"_a = to_array(factor.triangle), "rss"_a = to_array(factor.rss));
}

Moments restore_kept_rows(const py::dict& state) {
  const auto array = entry<Doubles>(state, "kept");
  const Index p = entry<Index>(state, "predictors");
  require(array.ndim() == 2 && p > 0 && (has_sparse(state) ? 0 : p) < array.shape(1),
          "the entry 'kept' has the wrong shape");
  KeptChunk chunk{matrix(state, "kept", array.shape(0), array.shape(1))};
  if (has_sparse(state)) chunk.x = restore_sparse(state, array.shape(0));
  require(!has_sparse(state) || chunk.x.width == p, "the entry 'sparse_width' is not that of X");
  Moments moments;
  moments.update(KeptRows(std::make_shared<const KeptChunk>(std::move(chunk)), p).data());
  return moments;
}

Moments restore_moments(const py::dict& state) {
  if (state.contains("kept")) return restore_kept_rows(state);
  RowFactor factor;
  factor.rows = entry<Index>(state, "rows");
  factor.shift = vector(state, "shift", -1);
  factor.rss = vector(state, "rss", -1, 0);
  factor.targets = std::ssize(factor.rss);
  factor.predictors = std::ssize(factor.shift) - factor.targets;
  require(factor.predictors >= 0, "there are more targets than columns");
  if (factor.predictors == 0) return {};
  factor.triangle = matrix(state, "triangle", 1 + factor.predictors, 1 + std::ssize(factor.shift));
  Moments moments(factor.predictors, factor.targets);
  moments.rows = factor.rows;
  if (factor.rows > 0) moments.factor = std::move(factor);
  return moments;
}

}  // namespace

void bind_state(py::module_& module) {
  module.def("fit_state", fit_state);
  module.def("restore_fit", restore_fit);
  module.def("moments_state", moments_state);
  module.def("restore_moments", restore_moments);
}

}  // namespace ridgekit::python
