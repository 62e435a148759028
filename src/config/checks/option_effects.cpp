#include "config/checks/option_effects.hpp"

#include <fmt/format.h>

#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "config/option_values.hpp"
#include "io/arrow/arrow_listing.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

/// What a command reads, as far as options depend on it.
struct InputKinds {
  bool has_rows = false;
  bool is_table = false;
  bool has_text = false;      ///< some file, or some validation file, is not converted
  bool is_converted = false;  ///< the first file is
  bool is_typed = false;      ///< all files are Parquet or Arrow
  /// The table's encoding, if that is settled already, and the file that has it.
  std::shared_ptr<const Encoding> encoding = {};
  std::string encoded_by = {};
};

/// The columns, or their crosses, that an option of this key would name to get this encoding.
std::vector<std::string> named_by(std::string_view key, const Encoding& encoding) {
  constexpr std::array<std::string_view, kRoleNames.size()> kRoleKeys{"numeric", "categorical", "text", "ignore",
                                                                      "date"};
  std::vector<std::string> names;
  if (key == "numeric" || key == "categorical") names.push_back(encoding.duties[kTarget]);  // that chooses the loss
  for (const Column& column : encoding.columns) {
    if (key == "exact" ? column.format.is_exact : key == kRoleKeys[static_cast<std::size_t>(column.role)])
      names.push_back(column.name);
  }
  for (const Duty duty : {kTarget, kGroup}) {
    if (key == "exact" && encoding.duty_formats[duty].is_exact) names.push_back(encoding.duties[duty]);
  }
  for (const TableTerm& term : encoding.terms) {
    if (key != "cross" || term.kind != TermKind::cross) continue;
    const std::string& a = encoding.columns[term.column].name;
    const std::string& b = encoding.columns[term.partner].name;
    names.insert(names.end(), {fmt::format("{}:{}", a, b), fmt::format("{}:{}", b, a)});
  }
  return names;
}

/// Whether the encoding is already as the option asks, so that one command line serves a table and its updates.
bool is_obeyed(const OptionSpec& option, const Settings& settings, const Encoding& encoding) {
  const std::string_view key = option.key;
  const TableRequest asked = table_request(settings.reading.table, data_options(settings).text);
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
    if (key.starts_with(kDutyNames[duty])) return name_key(asked.duties[duty]) == name_key(encoding.duties[duty]);
  }
  if (key == "missing") return asked.missing == encoding.missing;
  if (option.takes_names()) {
    const ColumnNames known(named_by(key, encoding));
    return std::ranges::all_of(known.rejoin(value_of(option, settings).get<std::vector<std::string>>()),
                               [&](const std::string& name) { return known.find(name).has_value(); });
  }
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
    return needs == Needs::libsvm ? "is for libsvm rows. For a table, train with ‹weight_column›."
                                  : "is for libsvm text. Leave it out.";
  }
  if (!inputs.is_table) {
    return inputs.encoded_by.empty()
               ? "is for tables. Pass ‹target› with the column to predict, or leave it out."
               : fmt::format("is for tables, but {} was made from libsvm data. Leave it out.", inputs.encoded_by);
  }
  if (needs == Needs::table) return {};
  if (inputs.is_typed && (option.key == "delimiter" || option.key == "encoding" || option.key == "no_header"))
    return "is for delimited text, and not for Parquet or Arrow files. Leave it out.";
  if (needs == Needs::table_text)
    return inputs.has_text
               ? ""
               : "needs the table itself, since a converted file has no cells. Pass the table, or leave it out.";
  if (!inputs.encoding) {
    const bool lacks_text = needs == Needs::text_column && settings.reading.table.text.empty() && !settings.is_auto;
    return lacks_text ? "is for columns of text. Name them with ‹text›, or leave it out." : "";
  }
  if ((needs == Needs::table_column && !inputs.is_converted) || is_obeyed(option, settings, *inputs.encoding))
    return {};
  return fmt::format("differs from how {} was encoded, which cannot change. Leave it out, or {}.", inputs.encoded_by,
                     inputs.is_converted ? "convert the table again with it" : "train without ‹prior›");
}

void check_effects(const Settings& settings, const InputKinds& inputs) {
  for (const OptionSpec& option : option_table()) {
    if (option.needs == Needs::nothing || !settings.given.contains(option.key) || value_of(option, settings) == false)
      continue;
    if (const std::string why = why_idle(option, settings, inputs); !why.empty())
      throw UsageError(marked(option.key) + ' ' + why);
  }
}

}  // namespace

DataOptions options_to_learn(const std::vector<std::string>& paths, const Settings& settings,
                             std::shared_ptr<const Model> prior) {
  check_readable(paths);
  InputKinds inputs{.has_rows = true,
                    .has_text = !std::ranges::all_of(paths, is_binary_data) ||
                                !std::ranges::all_of(settings.reading.validation, is_binary_data),
                    .is_converted = is_binary_data(paths[0]),
                    .is_typed = std::ranges::all_of(paths, is_arrow_table) &&
                                std::ranges::all_of(settings.reading.validation, is_arrow_table)};
  if (inputs.is_converted || prior) {
    inputs.encoding = inputs.is_converted ? encoding_of_binary(paths[0]) : prior->encoding;
    inputs.encoded_by = inputs.is_converted ? printable(paths[0]) : prior->name;
  }
  inputs.is_table = inputs.encoding || (!inputs.is_converted && !settings.reading.table.target.empty());
  check_effects(settings, inputs);
  DataOptions options = data_options(settings);
  options.prior = std::move(prior);
  return options;
}

DataOptions options_to_score(const std::vector<std::string>& paths, const Model& model, const Settings& settings) {
  check_readable(paths);
  check_effects(settings,
                {.has_rows = true,
                 .is_table = model.encoding != nullptr,
                 .has_text = !std::ranges::any_of(paths, is_binary_data),
                 .is_converted = is_binary_data(paths[0]),
                 .is_typed = std::ranges::all_of(paths, is_arrow_table),
                 .encoding = model.encoding,
                 .encoded_by = is_binary_data(paths[0]) && model.encoding ? printable(paths[0]) : "the model"});
  return data_options(settings);
}

void refuse_options_of_data(const Settings& settings) { check_effects(settings, {}); }

}  // namespace sparsefit
