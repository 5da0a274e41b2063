// Penalties, and a k per block.
#include <pybind11/functional.h>

#include "convert.hpp"

namespace ridgekit::python {
namespace {

using Progress = std::function<void(Index, Index)>;

PenaltyAndLevels make_penalty(const std::optional<Doubles>& factors,
                              const std::vector<std::tuple<Indexes, Doubles, Indexes>>& recodings,
                              const std::optional<Indexes>& scale_groups, Index levels) {
  const auto copy = [](const auto& array) { return std::vector(array.data(), array.data() + array.size()); };
  PenaltyAndLevels penalty;
  if (factors) penalty.factors = copy(*factors);
  for (const auto& [columns, matrix, whole] : recodings)
    penalty.recodings.push_back({copy(columns), copy(matrix), copy(whole)});
  if (scale_groups) penalty.scale_groups = copy(*scale_groups);
  penalty.levels = levels;
  return penalty;
}

template <class Source>
py::tuple fit_in_parts(const Source& source, const Choice& choice, const FitOptions& options,
                       const Indexes& labels, const std::optional<Doubles>& ks, const Progress& progress) {
  const Blocks blocks{as_span(labels), ks ? as_span(*ks) : std::span<const double>(), progress};
  BlockFit result = released([&] { return fit_blocks(source, blocks, choice, options); });
  py::list parts;
  for (auto& [fit, targets] : result.parts) parts.append(py::make_tuple(std::move(fit), to_array(targets)));
  return py::make_tuple(parts, to_array(result.k));
}

}  // namespace

void bind_blocks(py::module_& module) {
  py::class_<PenaltyAndLevels>(module, "Penalty")
      .def(py::init(&make_penalty), "factors"_a, "recodings"_a, "scale_groups"_a, "levels"_a);
  module.def("fit_blocks",
             [](const py::tuple& parts, const Choice& choice, FitOptions options, py::handle cv,
                const Indexes& labels, const std::optional<Doubles>& ks, const Progress& progress) {
               const DataView view(parts, levels_of(options));
               const FoldsView folds(cv, options.folds);
               return fit_in_parts(view.data, choice, options, labels, ks, progress);
             });
  py::class_<Moments>(module.attr("Moments")).def("fit_blocks", fit_in_parts<Moments>);
}

}  // namespace ridgekit::python
