// Paths, comparisons, diagnoses, and the figures of a summary.
#include "convert.hpp"
#include "fit/student.hpp"
#include "ridgekit/ols.hpp"

namespace ridgekit::python {
namespace {

void bind_path(py::module_& module) {
  py::class_<Path>(module, "Path")
      .def_readonly("model", &Path::model)
      .def_property_readonly("aicc", array_of(&Path::aicc))
      .def_property_readonly("gcv", array_of(&Path::gcv))
      .def_property_readonly("reml", array_of(&Path::reml))
      .def_property_readonly("loo", array_of(&Path::loo));
  module.def("path", [](const py::tuple& parts, const Doubles& ks, const FitOptions& options) {
    const DataView view(parts, levels_of(options));
    return released([&, values = as_span(ks)] { return path(view.data, values, options); });
  });
}

void bind_compare(py::module_& module) {
  py::class_<Comparison>(module, "Comparison")
      .def_readonly("model", &Comparison::model)
      .def_readonly("undefined", &Comparison::undefined)
      .def_property_readonly("abs_shrinkage", array_of(&Comparison::abs_shrinkage))
      .def_property_readonly("rel_shrinkage", array_of(&Comparison::rel_shrinkage))
      .def_property_readonly("loo_mse", array_of(&Comparison::loo_mse))
      .def_property_readonly("coverage", array_of(&Comparison::coverage));
  module.def("compare", [](const py::tuple& parts, const std::vector<Choice>& rules,
                           const FitOptions& options, double level) {
    const DataView view(parts, levels_of(options));
    const auto quantile = [level](double dof) { return critical_t(dof, level); };
    return released([&] { return compare(view.data, rules, options, quantile); });
  });
}

void bind_diagnose(py::module_& module) {
  py::class_<Diagnosis>(module, "Diagnosis")
      .def_readonly("basis", &Diagnosis::basis)
      .def_property_readonly("correlation", array_of(&Diagnosis::correlation))
      .def_property_readonly("eigenvalues", array_of(&Diagnosis::eigenvalues))
      .def_property_readonly("vif", array_of(&Diagnosis::vif))
      .def_property_readonly("rank", [](const Diagnosis& diagnosis) { return diagnosis.spectrum.rank(); })
      .def_readonly("dependencies", &Diagnosis::dependencies)
      .def_readonly("condition_number", &Diagnosis::condition_number)
      .def_readonly("log_determinant", &Diagnosis::log_determinant)
      .def_readonly("sum_inverse_eigenvalues", &Diagnosis::sum_inverse_eigenvalues)
      .def_readonly("red", &Diagnosis::red)
      .def_readonly("farrar_glauber", &Diagnosis::farrar_glauber)
      .def_readonly("r2", &Diagnosis::r2)
      .def_readonly("theil", &Diagnosis::theil)
      .def("term_vif",
           [](const Diagnosis& diagnosis, const Indexes& columns) {
             return released(
                 [&, places = as_span(columns)] { return term_vif(diagnosis, places, interruptible(0)); });
           })
      .def("belsley", [](const Diagnosis& diagnosis) {
        const Belsley result = released([&] { return belsley(diagnosis, interruptible(0)); });
        return py::make_tuple(to_array(result.condition_indices), to_array(result.variance_proportions));
      });
  module.def("diagnose", [](const py::tuple& parts, int threads) {
    const DataView view(parts);
    return released([&] { return diagnose(view.data, interruptible(threads)); });
  });
}

void bind_summary(py::module_& module) {
  module.def("estimable",
             [](const Model& model) { return released([&] { return estimable(model, interruptible(0)); }); });
  module.def("robust_variances", [](const py::tuple& parts, const Model& model, const Indexes& codes,
                                    Index count, int threads) {
    const DataView view(parts, std::ssize(model.basis.level_weights));
    const Clusters clusters{as_span(codes), count};
    const RobustVariances found =
        released([&] { return robust_variances(model, view.data, clusters, interruptible(threads)); });
    return py::make_tuple(to_array(found.variances), found.clusters);
  });
  module.def("means_and_norms",
             [](const Basis& basis) { return py::make_tuple(to_array(basis.centre), to_array(basis.norm)); });
}

}  // namespace

void bind_tables(py::module_& module) {
  bind_path(module);
  bind_compare(module);
  bind_diagnose(module);
  bind_summary(module);
}

}  // namespace ridgekit::python
