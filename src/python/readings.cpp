#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/prediction/prediction.hpp"
#include "config/layers.hpp"
#include "config/steps.hpp"
#include "io/model/term_listing.hpp"
#include "io/model/training_record.hpp"
#include "model/effect_tables.hpp"
#include "python/bindings.hpp"
#include "python/frame_input.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"
#include "terms/term.hpp"

// What a table's model says of its terms, and of rows.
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

nb::tuple explain_frame(const nb::dict& fields, const nb::object& table, std::optional<std::size_t> output,
                        std::size_t threads) {
  const Model model = model_from(fields);
  const DataOptions options{.frame = frame_from(table, {})};
  Explanation found;
  const auto warnings =
      run_interruptibly(threads, [&](const Context& context) { found = explain(context, model, {}, options, output); });
  return nb::make_tuple(nb::make_tuple(found.columns, to_numpy(Buffer<double>(found.amounts)), found.mean_margins,
                                       to_numpy(Buffer<std::size_t>(found.outputs))),
                        warnings);
}

nb::tuple summarise_frame(const nb::dict& fields, const nb::object& table, const std::string& config,
                          std::size_t threads) {
  const Model model = model_from(fields);
  Settings settings;
  apply_flags(parse_json(config), settings);
  DataOptions options = data_options(settings);
  options.frame = frame_from(table, {});
  std::string text;
  const auto warnings = run_interruptibly(threads, [&](const Context& context) {
    const Summary summary = summarise_model(context, model, {}, options, settings);
    if (!summary.is_own_data) context.observer.warn(summary.notes[0]);
    text = summary_to_json(summary);
  });
  return nb::make_tuple(text, warnings);
}

}  // namespace

void bind_readings(nb::module_& module) {
  module.def("list_terms", list_terms);
  module.def("list_effects", list_effects);
  module.def("explain_frame", explain_frame);
  module.def("summarise_frame", summarise_frame);
}

}  // namespace sparsefit::python
