#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/reading/table_setup.hpp"
#include "io/rows/dataset_reader.hpp"
#include "python/fits.hpp"
#include "python/frames.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"
#include "runtime/parallel.hpp"

// _core.pyi describes these functions.
namespace sparsefit::python {
namespace {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using Targets = std::vector<std::pair<Vector<double>, Vector<double>>>;

MatrixInput matrix_from(const Array& values, const Vector<std::int64_t>& starts, const Array& indices,
                        std::size_t columns) {
  MatrixInput x{.columns = columns, .values = values.data(), .starts = span_of(starts)};
  x.type = values.dtype() == nb::dtype<float>() ? ValueType::floats : ValueType::doubles;
  if (values.ndim() == 2) {
    x.rows = values.shape(0);
    x.strides = {values.stride(0), values.stride(1)};
    return x;
  }
  if (x.starts.empty() || x.starts[0] != 0 || !std::ranges::is_sorted(x.starts) ||
      std::cmp_greater(x.starts.back(), std::min(values.size(), indices.size())))
    throw InputError("the indptr of X does not ascend from 0 to its number of entries. Build the matrix again.");
  x.rows = x.starts.size() - 1;
  x.indices = indices.data();
  x.has_wide_indices = indices.itemsize() == sizeof(std::int64_t);
  return x;
}

nb::dict outcome_of(const Fit& fit) {
  nb::list history;
  for (const HistoryEntry& entry : fit.history)
    history.append(nb::make_tuple(entry.iteration, entry.seconds, entry.objective, entry.gap));
  nb::dict fields;
  fields["model"] = fields_of(fit.model);
  fields["advice"] = fit.succeeded() ? "" : fit.advice;
  fields["gap"] = fit.gap;
  fields["certified"] = fit.certified;
  fields["iterations"] = fit.iterations;
  fields["history"] = history;
  return fields;
}

nb::tuple fit_arrays(const Array& values, const Vector<std::int64_t>& starts, const Array& indices, std::size_t columns,
                     double constant, const Targets& targets, const Vector<double>& offsets,
                     const std::vector<std::string>& configs, const std::optional<nb::dict>& start,
                     std::size_t threads) {
  FitPlan plan{matrix_from(values, starts, indices, columns), {}, span_of(offsets), configs, {}};
  plan.x.constant = constant;
  for (const auto& [labels, weights] : targets) plan.targets.push_back({span_of(labels), span_of(weights)});
  if (start) plan.start = model_from(*start);
  std::vector<std::vector<Fit>> fits;
  const auto warnings = run_interruptibly(threads, [&](const Context& context) { fits = fit_all(context, plan); });
  nb::list outcomes;
  for (std::vector<Fit>& path : fits) {
    for (Fit& fit : path) outcomes.append(outcome_of(std::exchange(fit, {})));
  }
  return nb::make_tuple(outcomes, warnings);
}

nb::dict read_rows(const std::string& path) {
  const ReadOptions options = read_options({});
  Dataset data;
  Buffer<std::uint64_t> ids;
  Buffer<double> values;
  nb::dict fields;
  fields["warnings"] = run_interruptibly(0, [&](const Context& context) {
    data = read_dataset({path}, options, context.observer);
    ids.resize(data.matrix.nonzeros());
    values.resize(ids.size());
    data.matrix.with_values([&](auto typed) {
      parallel_elements(ids.size(), [&](std::size_t entry) {
        ids[entry] = data.features.ids[data.matrix.indices[entry]];
        values[entry] = typed[entry];
      });
    });
  });
  if (data.is_multilabel()) throw InputError(data.name + ": the rows have lists of labels. Fit them with the command.");
  nb::list words;
  for (const Label& label : data.label_set.distinct) {
    if (data.label_set.words) words.append(label.spelling);
  }
  fields["starts"] = to_numpy(Buffer<std::uint64_t>(std::span(data.matrix.offsets, data.matrix.rows + 1)));
  fields["ids"] = to_numpy(std::move(ids));
  fields["values"] = to_numpy(std::move(values));
  fields["labels"] = to_numpy(Buffer<double>(data.labels));
  fields["words"] = words;
  return fields;
}

void write_fields(const nb::dict& fields, const std::string& path) {
  const Model model = model_from(fields);
  run_interruptibly(0, [&](const Context& /*context*/) { save(model, path); });
}

nb::dict read_fields(const std::string& path) {
  Model model;
  run_interruptibly(0, [&](const Context& /*context*/) { model = load(path); });
  return fields_of(model);
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<UsageError> usage_error(module, "UsageError", PyExc_ValueError);
  const nb::exception<RepeatedIndex> repeated_index(module, "RepeatedIndex");
  nb::set_leak_warnings(false);  // a daemon thread keeps what it holds at exit
  Py_AtExit(before_exit);
  module.attr("version") = SPARSEFIT_VERSION;
  module.def("fit", fit_arrays);
  bind_frames(module);
  module.def("read_rows", read_rows);
  module.def("read_model", read_fields);
  module.def("write_model", write_fields);
  module.def("before_fork", before_fork);
  module.def("after_fork_in_child", after_fork_in_child);
}

}  // namespace sparsefit::python
