#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "io/export/model_expression.hpp"
#include "io/export/sql_export.hpp"
#include "io/model/encoding_file.hpp"
#include "python/bindings.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"

namespace sparsefit::python {
namespace {

std::string to_sql(const nb::dict& fields, const nb::dict& asked, const std::vector<std::string>& names) {
  const Model model = model_from(fields);
  const SqlOptions options{.table = nb::cast<std::string>(asked["table"]),
                           .dialect = nb::cast<std::string>(asked["dialect"]),
                           .type = nb::cast<std::string>(asked["type"]),
                           .keep = nb::cast<std::vector<std::string>>(asked["keep"]),
                           .labels_are_text = nb::cast<bool>(asked["labels_are_text"]),
                           .name_of = [&](std::uint64_t id) { return id < names.size() ? names[id] : ""; }};
  std::string text;
  run_interruptibly(0, [&](const Context& /*context*/) { text = export_sql(model, options); });
  return text;
}

nb::tuple express(const std::string& table, const std::string& format) {
  Expression expression;
  run_interruptibly(0, [&](const Context& /*context*/) {
    const auto encoding = encoding_from_text(table);
    if (!encoding) throw InputError("the model's table is not an encoding. Restore the file or train again.");
    expression = express_table(*encoding, format);
  });
  nb::list nodes;
  nb::list parts;
  for (const Expression::Node& node : expression.nodes) {
    nodes.append(nb::make_tuple(std::string(name_of(node.kind)), node.operands, node.numbers, node.constant,
                                node.column, node.exact));
  }
  for (const Expression::Part& part : expression.parts) parts.append(nb::make_tuple(part.place, part.factor, part.ids));
  return nb::make_tuple(nodes, parts, expression.offset);
}

}  // namespace

void bind_exports(nb::module_& module) {
  module.def("to_sql", to_sql);
  module.def("express", express);
}

}  // namespace sparsefit::python
