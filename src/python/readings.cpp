#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "io/model/term_listing.hpp"
#include "io/model/training_record.hpp"
#include "model/effect_tables.hpp"
#include "python/bindings.hpp"
#include "python/model_fields.hpp"
#include "terms/term.hpp"

// What a table's model says of its terms.
namespace sparsefit::python {
namespace {

std::string list_terms(const nb::dict& fields) {
  const Model model = model_from(fields);
  const TermEffects effects = effects_in(model);
  return effects.importance.empty() ? "[]" : dump_json(terms_to_json(*model.encoding, effects, penalties_in(model)));
}

nb::dict fields_of_effects(const EffectTable& table) {
  nb::list axes;
  for (const EffectAxis& axis : table.axes)
    axes.append(nb::make_tuple(axis.name, axis.labels, axis.numbers, axis.shares, axis.is_date));
  nb::dict fields;
  fields["name"] = table.name;
  fields["kind"] = table.kind;
  fields["axes"] = axes;
  fields["effects"] = to_numpy(Buffer<double>(table.effects));
  return fields;
}

nb::list list_effects(const nb::dict& fields, const std::string& title) {
  const Model model = model_from(fields);
  const TermEffects effects = effects_in(model);
  nb::list tables;
  for (const Term& term : terms_of(*model.encoding)) {
    if (term.title() != title || owner_of(term) != term.index) continue;
    for (const EffectTable& table : effect_tables(model, effects, term.index)) tables.append(fields_of_effects(table));
  }
  return tables;
}

}  // namespace

void bind_readings(nb::module_& module) {
  module.def("list_terms", list_terms);
  module.def("list_effects", list_effects);
}

}  // namespace sparsefit::python
