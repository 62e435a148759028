#include "experiment/training/option_effects.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/option_values.hpp"
#include "config/table_options.hpp"
#include "io/binary/binary_reader.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {
namespace {

std::string column_key(std::string_view name) { return folded(trimmed(name)); }

/// Whether every name is among the keys, alone or joined to the next ones by commas.
bool are_all_among(const std::vector<std::string>& names, const std::set<std::string>& keys) {
  std::string name;
  for (const std::string& piece : names) {
    name += piece;
    keys.contains(column_key(name)) ? name.clear() : name.push_back(',');
  }
  return name.empty();
}

bool have_role(const std::vector<std::string>& names, Role role, const Encoding& encoding) {
  std::set<std::string> keys;
  if (role <= Role::categorical) keys.insert(column_key(encoding.duties[kTarget]));  // that chooses the loss
  for (const Column& column : encoding.columns) {
    if (column.role == role) keys.insert(column_key(column.name));
  }
  return are_all_among(names, keys);
}

bool are_exact(const std::vector<std::string>& names, const Encoding& encoding) {
  std::set<std::string> keys;
  for (const Column& column : encoding.columns) {
    if (column.format.is_exact) keys.insert(column_key(column.name));
  }
  for (const Duty duty : {kTarget, kGroup}) {
    if (encoding.duty_formats[duty].is_exact) keys.insert(column_key(encoding.duties[duty]));
  }
  return are_all_among(names, keys);
}

bool are_crossed(const std::vector<std::string>& pairs, const Encoding& encoding) {
  std::set<std::string> keys;
  for (const TableTerm& term : encoding.terms) {
    if (term.kind != TermKind::cross) continue;
    const std::string& a = encoding.columns[term.column].name;
    const std::string& b = encoding.columns[term.partner].name;
    keys.insert({column_key(fmt::format("{}:{}", a, b)), column_key(fmt::format("{}:{}", b, a))});
  }
  return are_all_among(pairs, keys);
}

/// Whether the encoding is already as the option asks, so that one command line serves a table and its updates.
bool is_obeyed(std::string_view key, const Settings& settings, const Encoding& encoding) {
  const TableRequest asked = table_request(settings);
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
    if (key.starts_with(kDutyNames[duty])) return column_key(asked.duties[duty]) == column_key(encoding.duties[duty]);
  }
  if (key == "numeric") return have_role(settings.numeric, Role::numeric, encoding);
  if (key == "categorical") return have_role(settings.categorical, Role::categorical, encoding);
  if (key == "text") return have_role(settings.text, Role::text, encoding);
  if (key == "ignore") return have_role(settings.ignore, Role::ignored, encoding);
  if (key == "date") return have_role(settings.date, Role::date, encoding);
  if (key == "exact") return are_exact(settings.exact, encoding);
  if (key == "cross") return are_crossed(settings.cross, encoding);
  if (key == "missing") return asked.missing == encoding.missing;
  if (key == "ngrams") return asked.ngrams == encoding.ngrams;
  if (key == "text_weight") return asked.text_weight == encoding.text_weight;
  if (key == "hash_bits") return asked.hash_bits == encoding.hash_bits;
  if (key == "min_count") return asked.min_count == 1;
  return key == "char_ngrams" && asked.fewest_characters == encoding.fewest_characters &&
         asked.most_characters == encoding.most_characters;
}

/// The cause and the remedy; empty if the option has its effect.
std::string why_idle(const OptionSpec& option, const Settings& settings, const InputKinds& inputs) {
  const Needs needs = option.needs;
  if (!inputs.has_rows) return "is for data, but this is a model. Leave it out.";
  if (needs == Needs::rows) return {};
  if (needs == Needs::libsvm || needs == Needs::libsvm_text) {
    if (!inputs.is_table && (inputs.has_text || needs == Needs::libsvm)) return {};
    return needs == Needs::libsvm ? "is for libsvm rows. For a table, train with --weight-column."
                                  : "is for libsvm text. Leave it out.";
  }
  if (!inputs.is_table) {
    return inputs.encoded_by.empty()
               ? "is for tables. Pass --target with the column to predict, or leave it out."
               : fmt::format("is for tables, but {} was made from libsvm data. Leave it out.", inputs.encoded_by);
  }
  if (needs == Needs::table_text)
    return inputs.has_text
               ? ""
               : "needs the table itself, since a converted file has no cells. Pass the table, or leave it out.";
  if (!inputs.encoding) {
    const bool lacks_text = needs == Needs::text_column && settings.text.empty();
    return lacks_text ? "is for columns of text. Name them with --text, or leave it out." : "";
  }
  if ((needs == Needs::table_column && !inputs.is_converted) || is_obeyed(option.key, settings, *inputs.encoding))
    return {};
  return fmt::format("differs from how {} was encoded, which cannot change. Leave it out, or {}.", inputs.encoded_by,
                     inputs.is_converted ? "convert the table again with it" : "train without --prior");
}

}  // namespace

InputKinds kinds_to_learn(const std::vector<std::string>& paths, const Settings& settings, const Model* prior) {
  InputKinds inputs{.has_rows = true,
                    .has_text = !std::ranges::all_of(paths, is_binary_data) ||
                                !std::ranges::all_of(settings.validation, is_binary_data),
                    .is_converted = is_binary_data(paths[0])};
  if (inputs.is_converted || prior != nullptr) {
    inputs.encoding = inputs.is_converted ? encoding_of_binary(paths[0]) : prior->encoding;
    inputs.encoded_by = printable(inputs.is_converted ? paths[0] : settings.prior);
  }
  inputs.is_table = inputs.encoding || (!inputs.is_converted && !settings.target.empty());
  return inputs;
}

InputKinds kinds_to_score(const std::vector<std::string>& paths, const Model& model) {
  return {.has_rows = true,
          .is_table = model.encoding != nullptr,
          .has_text = !std::ranges::any_of(paths, is_binary_data),
          .is_converted = is_binary_data(paths[0]),
          .encoding = model.encoding,
          .encoded_by = is_binary_data(paths[0]) && model.encoding ? printable(paths[0]) : "the model"};
}

void check_effects(const Settings& settings, const InputKinds& inputs) {
  for (const OptionSpec& option : option_table()) {
    if (option.needs == Needs::nothing || !settings.given.contains(option.key) || value_of(option, settings) == false)
      continue;
    if (const std::string why = why_idle(option, settings, inputs); !why.empty())
      throw UsageError(option.flag() + ' ' + why);
  }
}

bool lists_column(const std::vector<std::string>& names, std::string_view column) {
  const auto between_commas = [](const std::vector<std::string>& pieces) {
    std::string text = ",";
    for (const std::string& piece : pieces) {
      for (const std::string& part : split(piece, ',')) text += column_key(part) + ',';
    }
    return text;
  };
  return between_commas(names).find(between_commas({std::string(column)})) != std::string::npos;
}

}  // namespace sparsefit
