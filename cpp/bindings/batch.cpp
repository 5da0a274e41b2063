#include "batch/labels.hpp"
#include "batch/predict_items.hpp"
#include "glm.hpp"
#include "runtime/message.hpp"

namespace ridgekit::python {
namespace {

// Moves a value to where arrays that view it can share its ownership.
template <class Value>
std::pair<const Value&, py::capsule> shared(Value value) {
  auto owned = std::make_unique<Value>(std::move(value));
  const py::capsule owner(owned.get(), [](void* kept) { delete static_cast<Value*>(kept); });
  return {*owned.release(), owner};
}

// The results by name, as views that share their ownership.
py::dict to_arrays(Fits results, bool statistics) {
  const auto kept = shared(std::move(results));
  const Fits& fits = kept.first;
  const py::capsule& owner = kept.second;
  const Index items = std::ssize(fits.k);
  const auto each = [&](const Vector& values) { return py::array_t<double>(items, values.data(), owner); };
  const auto rows = [&](const Vector& values) {
    return py::array_t<double>({items, fits.predictors}, values.data(), owner);
  };
  py::dict arrays(
      "k"_a = each(fits.k), "intercept"_a = each(fits.intercept), "coef"_a = rows(fits.coef),
      "status"_a = py::array(py::dtype::of<std::uint8_t>(), {items}, {}, fits.status.data(), owner));
  if (!fits.ends.empty()) arrays["ends"] = Indexes(items, fits.ends.data(), owner);
  if (!statistics) return arrays;
  return py::dict(**arrays, "n"_a = each(fits.n), "edf"_a = each(fits.edf), "r2"_a = each(fits.r2),
                  "se"_a = rows(fits.se));
}

Keep keep_of(bool statistics) { return statistics ? Keep::statistics : Keep::estimates; }

std::span<const Index> span_of(const std::optional<Indexes>& values) {
  return values ? as_span(*values) : std::span<const Index>();
}

// (codes, groups, times)
using PanelParts = std::tuple<std::optional<Indexes>, Index, std::optional<Indexes>>;

Panel panel_of(const PanelParts& parts) {
  return {span_of(std::get<0>(parts)), std::get<1>(parts), span_of(std::get<2>(parts))};
}

Stack stack_of(const py::array& x, const py::array& y, const std::optional<py::array>& weights) {
  Stack stack{{table_of(x, 1), table_of(y, 1)}, x.shape(0), x.strides(0), y.strides(0)};
  require(y.shape(0) == stack.items && (!weights || weights->shape(0) == stack.items),
          "the stacks differ in length");
  if (weights) {
    stack.first.weights = table_of(*weights, 1);
    stack.weight_stride = weights->strides(0);
  }
  return stack;
}

py::dict glm_batch(const py::array& x, const py::array& y, const std::optional<py::array>& weights,
                   const Choice& choice, const FitOptions& options, const py::tuple& family) {
  const Stack stack = stack_of(x, y, weights);
  const Glm glm = glm_of(family, true);
  const py::array offset = family[1].is_none() ? y : family[1].cast<py::array>();
  require(offset.shape(0) == stack.items, "the stacks differ in length");
  return to_arrays(released([&, stride = offset.strides(0)] {
                     return fit_glm_batch(stack, glm, stride, choice, options);
                   }),
                   false);
}

py::dict glm_groups(const py::tuple& parts, const Indexes& codes, Index count, const Choice& choice,
                    const FitOptions& options, const py::tuple& family) {
  const DataView view(parts, levels_of(options));
  const auto work = [&, labels = as_span(codes), glm = glm_of(family)] {
    return fit_glm_groups(view.data, labels, count, glm, choice, options);
  };
  return to_arrays(released(work), false);
}

py::dict batch(const py::array& x, const py::array& y, const std::optional<py::array>& weights,
               const Choice& choice, const FitOptions& options, bool statistics) {
  const Stack stack = stack_of(x, y, weights);
  return to_arrays(released([&] { return fit_batch(stack, choice, options, keep_of(statistics)); }),
                   statistics);
}

py::dict groups(const py::tuple& parts, const Indexes& codes, Index count, const Choice& choice,
                const FitOptions& options, bool statistics) {
  const DataView view(parts, levels_of(options));
  const auto work = [&, labels = as_span(codes)] {
    return fit_groups(view.data, labels, count, choice, options, keep_of(statistics));
  };
  return to_arrays(released(work), statistics);
}

// (length, min_rows, forgetting, step, cutoffs)
using WindowParts = std::tuple<Index, Index, double, Index, std::optional<Indexes>>;

py::dict rolling(const py::tuple& parts, const PanelParts& places, const WindowParts& extent,
                 const Choice& choice, const FitOptions& options, bool statistics) {
  const DataView view(parts, levels_of(options));
  const Panel panel = panel_of(places);
  const auto& [length, min_rows, forgetting, step, cutoffs] = extent;
  const Window window{length, min_rows, forgetting, step, span_of(cutoffs)};
  const auto work = [&] {
    return fit_rolling(view.data, panel, window, choice, options, keep_of(statistics));
  };
  try {
    return to_arrays(released(work), statistics);
  } catch (const TiedTimes& tie) {
    py::set_error(py::module_::import("ridgekit._core").attr("TiedTimesError"),
                  py::make_tuple(tie.what(), tie.row, tie.other));
    throw py::error_already_set();
  }
}

Indexes latest(const PanelParts& fitted, const Indexes& ends, const PanelParts& wanted, Index horizon) {
  return to_array(released(
      [known = panel_of(fitted), rows = as_span(ends), asked = panel_of(wanted), horizon,
       execution = interruptible(0)] { return latest_windows(known, rows, asked, horizon, execution); }));
}

py::array_t<double> predictions(py::handle source, const Indexes& items, const Doubles& intercepts,
                                const Doubles& coef) {
  const TableView x(source);
  py::array_t<double> result(x.table.rows);
  released([&, wanted = as_span(items), constants = as_span(intercepts), slopes = as_span(coef),
            out = result.mutable_data(), execution = interruptible(0)] {
    predict_items(x.table, wanted, constants, slopes, out, execution);
  });
  return result;
}

// Of a vector's entries or, with offsets into a vector of bytes, of Arrow's text.
py::object label_examples(const py::array& values, const std::optional<Indexes>& offsets) {
  require(values.ndim() == 1, "labels must be a vector");
  LabelBytes labels{static_cast<const char*>(values.data()), values.size(), values.itemsize(),
                    values.strides(0)};
  if (offsets) labels.offsets = offsets->data(), labels.rows = offsets->size() - 1;
  auto found = released([&, execution = interruptible(0)] { return find_examples(labels, execution); });
  if (!found) return py::none();
  const auto [places, owner] = shared(std::move(found->places));
  return py::make_tuple(to_array(found->examples), Indexes(labels.rows, places.data(), owner));
}

}  // namespace

void bind_batch(py::module_& module) {
  py::list statuses;
  for (int code = 0; code <= static_cast<int>(Status::interrupted); ++code)
    statuses.append(describe(static_cast<Status>(code)));
  module.attr("STATUSES") = py::tuple(statuses);
  module.def("fit_batch", batch);
  module.def("fit_groups", groups);
  module.def("fit_glm_batch", glm_batch);
  module.def("fit_glm_groups", glm_groups);
  module.def("fit_rolling", rolling);
  module.def("latest_windows", latest);
  module.def("predict_items", predictions);
  module.def("label_examples", label_examples);
  py::exception<TiedTimes>(module, "TiedTimesError", PyExc_ValueError);
}

}  // namespace ridgekit::python
