#include "convert.hpp"

namespace ridgekit::python {
namespace {

// They live as long as the process.
py::handle formula_error, undefined_rule_error, bad_value_error, dependent_columns_error;

py::handle add_exception(py::module_& module, const char* name, const char* doc) {
  const std::string qualified = std::string("ridgekit._core.") + name;
  const py::handle type = PyErr_NewExceptionWithDoc(qualified.c_str(), doc, PyExc_ValueError, nullptr);
  module.attr(name) = type;
  return type;
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadValue& error) {
    py::set_error(bad_value_error, py::make_tuple(error.what(), error.role, error.row, error.column));
  } catch (const DependentColumns& error) {
    py::set_error(dependent_columns_error, py::make_tuple(error.what(), error.columns));
  } catch (const UndefinedRule& error) {
    py::set_error(undefined_rule_error, error.what());
  } catch (const Error& error) {
    if (error.status() == Status::interrupted) return;  // the signal handler's exception is already set
    py::set_error(error.status() == Status::invalid_formula ? formula_error : PyExc_ValueError, error.what());
  }
}

}  // namespace

// The GIL guards nothing here. Bound objects never change once made, and each call gives it up anyway.
PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  formula_error = add_exception(module, "FormulaError", "A rule's formula text does not compile.");
  undefined_rule_error =
      add_exception(module, "UndefinedRuleError", "The data are sound, but the rule gives no k for them.");
  bad_value_error = add_exception(module, "BadValueError",
                                  "Its arguments are a message, the role, the row and the column.");
  dependent_columns_error = add_exception(module, "DependentColumnsError",
                                          "Its arguments are a message and the columns' positions.");
  py::register_local_exception_translator(translate);

  module.def("simd_level", simd_level,
             "The SIMD level in use: the best that this CPU has, unless RIDGEKIT_SIMD names another.");
  bind_choice(module);
  bind_fit(module);
  bind_state(module);
  bind_tables(module);
  bind_moments(module);
  bind_blocks(module);
  bind_batch(module);
  bind_glm(module);
  bind_simulate(module);
}

}  // namespace ridgekit::python
