#include "experiment/training/table_setup.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "config/table_options.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/table/table_survey.hpp"
#include "model/renumbering.hpp"

namespace sparsefit {
namespace {

/// The flags of the table options that were given and pass the test.
template <class Test>
std::vector<std::string> given_flags(const Settings& settings, const Test& test) {
  std::vector<std::string> flags;
  for (const OptionSpec& option : option_table()) {
    if (option.group == "Tables" && settings.given.contains(option.key) && test(option)) flags.push_back(option.flag());
  }
  return flags;
}

bool any_option(const OptionSpec& /*option*/) { return true; }
bool shapes_features(const OptionSpec& option) { return !option.belongs_to("predict"); }

void refuse_weighted_labels(const Settings& settings) {
  if (settings.weighted) throw UsageError("--weighted is for libsvm rows. For a table, train with --weight-column.");
}

void warn_of_idle_options(const Settings& settings, const Model* prior, Observer& observer) {
  const auto is_for_text = [](const OptionSpec& option) {
    return option.key.ends_with("ngrams") || option.key == "text_weight";
  };
  const auto is_fixed = [](const OptionSpec& option) {
    return shapes_features(option) && option.key != "min_count" && !option.key.ends_with("_column");
  };
  if (prior != nullptr) {
    if (const auto flags = given_flags(settings, is_fixed); !flags.empty())
      observer.note(fmt::format("the columns are encoded as in the prior, whatever {} may say", listed(flags)));
  } else if (settings.text.empty()) {
    for (const std::string& flag : given_flags(settings, is_for_text))
      observer.warn(flag + " is ignored without --text");
  }
}

}  // namespace

TableReading learn_encoding(const std::vector<std::string>& paths, const Settings& settings, const ReadOptions& options,
                            const Model* prior, Observer& observer) {
  check_readable(paths);
  TableReading reading = options.table;
  if (auto stored = is_binary_data(paths[0]) ? encoding_of_binary(paths[0]) : nullptr) {
    reading.encoding = std::move(stored);
    std::vector<std::string> flags = given_flags(settings, shapes_features);
    if (!settings.target.empty() && folded(settings.target) != folded(reading.encoding->duties[kTarget]))
      throw UsageError(fmt::format("{} was converted with the target {}. For another, convert the table again.",
                                   printable(paths[0]), quote(reading.encoding->duties[kTarget])));
    if (!flags.empty())
      observer.warn(fmt::format("{} keeps the encoding that it was converted with, whatever {} may say",
                                printable(paths[0]), listed(flags)));
    return reading;
  }
  if (prior != nullptr && !prior->encoding) prior = nullptr;
  if (settings.target.empty() && prior == nullptr) {
    if (const auto flags = given_flags(settings, any_option); !flags.empty())
      throw UsageError(flags[0] + " is for tables. Pass --target with the column to predict, or leave it out.");
    return reading;
  }
  refuse_weighted_labels(settings);
  if (settings.unlabeled) throw UsageError("--unlabeled and --target contradict each other. Keep one.");
  warn_of_idle_options(settings, prior, observer);
  TableRequest request = table_request(settings);
  request.prior = prior == nullptr ? nullptr : prior->encoding.get();
  return survey_tables(paths, request, options, observer);
}

TableReading reading_for(const Model& model, const Settings& settings) {
  TableReading reading{model.encoding, dialect_of(settings), settings.keep,
                       !settings.no_offsets && settings.offsets.empty()};
  if (!model.encoding) {
    if (const auto flags = given_flags(settings, any_option); !flags.empty())
      throw UsageError(
          flags[0] + " is for tables, but the model was trained on libsvm data. Leave it out, or train with --target.");
    return reading;
  }
  refuse_weighted_labels(settings);
  if (!settings.target.empty() && settings.target != model.encoding->duties[kTarget]) {
    const auto renamed = std::make_shared<Encoding>(*model.encoding);
    renamed->duties[kTarget] = settings.target;
    reading.encoding = renamed;
  }
  return reading;
}

void align_features(Model& model, const std::string& path, const std::shared_ptr<const Encoding>& encoding) {
  if (model.encoding && encoding) return renumber_features(model, encoding);
  if (!model.encoding && !encoding) return;
  throw InputError(fmt::format(
      "{}: the model was trained on {}, so its features are not this data's. Use a model of the same kind of data.",
      printable(path), encoding ? "libsvm data" : "a table"));
}

}  // namespace sparsefit
