#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/arrays/array_checks.hpp"
#include "api/reading/table_setup.hpp"
#include "api/sparsefit.hpp"
#include "base/option_marks.hpp"
#include "config/option_table.hpp"
#include "io/rows/dataset_reader.hpp"
#include "model/predictor.hpp"
#include "python/bindings.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"
#include "runtime/parallel.hpp"

// _core.pyi describes these functions.
namespace sparsefit::python {
namespace {

nb::object margins(nb::handle matrix, nb::handle weights, const Vector<double>& intercept) {
  const Blocks x = borrow_matrix(matrix);
  const Predictor predictor(borrow_matrix(weights), span_of(intercept));
  Buffer<double> out(x.rows * intercept.size());
  const auto predict = [&] {
    if (x.has_sparse()) check_indices(x.sparse);
    predictor.margins(x, out);
  };
  // Work that takes no other thread stays in the caller's, since starting one takes longer.
  if ((x.nonzeros() + x.rows) * intercept.size() < kSmallestParallelWork) {
    predict();
  } else {
    run_interruptibly(0, [&](const Context& /*context*/) { predict(); });
  }
  return to_numpy(std::move(out));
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
    data.matrix.sparse.with_values([&](auto typed) {
      parallel_elements(ids.size(), [&](std::size_t entry) {
        ids[entry] = data.features.ids[data.matrix.sparse.indices[entry]];
        values[entry] = typed[entry];
      });
    });
  });
  if (data.is_multilabel()) throw InputError(data.name + ": the rows have lists of labels. Fit them with the command.");
  nb::list words;
  for (const Label& label : data.label_set.distinct) {
    if (data.label_set.words) words.append(label.spelling);
  }
  fields["starts"] = to_numpy(Buffer<std::uint64_t>(std::span(data.matrix.sparse.offsets, data.matrix.rows + 1)));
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
  const nb::exception<RepeatedIndex> repeated_index(module, "RepeatedIndex", input_error);
  nb::set_leak_warnings(false);  // a daemon thread keeps what it holds at exit
  Py_AtExit(before_exit);
  module.attr("version") = SPARSEFIT_VERSION;
  bind_exports(module);
  bind_fits(module);
  bind_frames(module);
  bind_readings(module);
  module.def("margins", margins);
  module.def("spell_options", spell_options);
  module.def("with_flags", with_flags);
  module.def("read_rows", read_rows);
  module.def("read_model", read_fields);
  module.def("write_model", write_fields);
  module.def("before_fork", before_fork);
  module.def("after_fork_in_child", after_fork_in_child);
}

}  // namespace sparsefit::python
