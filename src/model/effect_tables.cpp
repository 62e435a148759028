#include "model/effect_tables.hpp"

#include <fmt/format.h>

#include "cells/date_cell.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {
namespace {

EffectAxis effect_axis(const Encoding& encoding, const ShapeAxis& axis, std::size_t begin, std::size_t end) {
  const Column& column = encoding.columns[axis.column];
  EffectAxis shown{.name = title_of(encoding, axis), .is_date = column.role == Role::date && axis.levels.empty()};
  for (std::size_t at = begin; at < end; ++at) {
    shown.labels.push_back(spell_place(encoding, axis, at));
    if (!axis.shares.empty()) shown.shares.push_back(axis.shares[at]);
    if (axis.levels.empty()) shown.numbers.push_back(axis.knots[at] + (shown.is_date ? column.mean : 0));
  }
  return shown;
}

EffectTable shape_table(const Term& term) {
  EffectTable table{term.title(), term.kind_name(), term.index};
  const ShapeAxis& last = term.axes.back();
  const std::size_t begin = !term.has_partner() && last.shares.front() == 0 ? 1 : 0;
  const std::size_t end = last.size() - (!term.has_partner() && last.shares.back() == 0 ? 1 : 0);
  if (term.has_partner()) table.axes.push_back(effect_axis(term.encoding, term.axes[0], 0, term.axes[0].size()));
  table.axes.push_back(effect_axis(term.encoding, last, begin, end));
  for (std::size_t at = begin; at < term.size() - (last.size() - end); ++at) table.ids.push_back(term.begin + at + 1);
  table.factors.assign(table.ids.size(), 1);
  return table;
}

EffectTable line_table(const Term& term, double spread) {
  const double mean = term.kind == TermKind::date ? 0 : term.own().mean;
  const ShapeAxis ends{term.column, {mean - 2 * spread, mean, mean + 2 * spread}};
  return {term.title(),
          "line",
          term.index,
          {effect_axis(term.encoding, ends, 0, 3)},
          std::vector<std::uint64_t>(3, term.begin + 1),
          {-2 * spread, 0, 2 * spread}};
}

/// A table per field, and one for the features that are in none.
void add_level_tables(const Term& term, std::size_t begin, std::vector<EffectTable>& tables) {
  const Encoding& encoding = term.encoding;
  std::optional<std::string_view> last_field;
  for (std::size_t at = begin; at < term.end; ++at) {
    const std::string_view level = encoding.levels[at];
    const auto field = term.rules().field_of(level);
    const bool is_cycle = field && !field->empty();
    if (at == begin || field != last_field) {
      const std::string name = is_cycle ? fmt::format("{}:{}", term.title(), field->substr(1)) : term.title();
      const bool has_levels = field && term.rules().count_with_units(term) * (is_cycle ? 0 : 1) == 0;
      tables.push_back({name, has_levels ? "levels" : "features", term.index, {{name}}});
    }
    last_field = field;
    EffectTable& table = tables.back();
    const bool is_plain = term.kind != TermKind::cross && term.kind != TermKind::hashed;
    table.axes[0].labels.push_back(is_plain ? std::string(level.substr(is_cycle ? field->size() + 1 : 0))
                                            : encoding.name_of(at + 1));
    table.axes[0].shares.push_back(std::max(encoding.counts[at], 0.0) / std::max(encoding.rows, 1.0));
    table.ids.push_back(at + 1);
    table.factors.push_back(1);
  }
}

void fill_effects(const Model& model, EffectTable& table) {
  const std::size_t outputs = model.outputs();
  std::vector<double> means(outputs);
  for (std::size_t place = 0; place < table.ids.size(); ++place) {
    for (std::size_t k = 0; k < outputs; ++k) {
      table.effects.push_back(table.factors[place] * model.weight(table.ids[place], k));
      if (table.kind == "levels") means[k] += table.axes[0].shares[place] * table.effects.back();
    }
  }
  for (std::size_t i = 0; i < table.effects.size(); ++i) table.effects[i] -= means[i % outputs];
}

}  // namespace

std::vector<EffectTable> effect_tables(const Model& model, const TermEffects& effects, std::size_t term) {
  const Term own(*model.encoding, term);
  std::vector<EffectTable> tables;
  for (const Term& other : terms_of(*model.encoding)) {
    if (!other.axes.empty() && other.column == own.column && owner_of(other) == term)
      tables.push_back(shape_table(other));
  }
  const bool has_value = own.kind == TermKind::number || own.kind == TermKind::date;
  if (has_value && tables.empty())
    tables.push_back(line_table(own, term < effects.spreads.size() ? effects.spreads[term] : 0.5));
  if (own.axes.empty()) add_level_tables(own, own.begin + (has_value ? 1 : 0), tables);
  for (EffectTable& table : tables) fill_effects(model, table);
  return tables;
}

}  // namespace sparsefit
