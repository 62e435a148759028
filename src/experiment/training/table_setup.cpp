#include "experiment/training/table_setup.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/table_options.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/delimited/delimited_source.hpp"
#include "io/survey/table_survey.hpp"
#include "model/renumbering.hpp"

namespace sparsefit {
namespace {

/// For the loss as far as it is known before the data, which is always so for those that weigh by exposure.
double exposure_power(const Loss& loss, const Encoding& encoding) {
  return encoding.duties[kExposure].empty() ? 0 : traits_of(loss).exposure_power;
}

}  // namespace

TableReading learn_encoding(const std::vector<std::string>& paths, const Settings& settings, const ReadOptions& options,
                            const Model* prior, Observer& observer) {
  TableReading reading = options.table;
  if (prior != nullptr && !prior->encoding) prior = nullptr;
  if (!reading.sources && is_binary_data(paths[0])) {
    reading.encoding = encoding_of_binary(paths[0]);
  } else if (!settings.target.empty() || prior != nullptr) {
    if (settings.unlabeled) throw UsageError("--unlabeled and --target contradict each other. Keep one.");
    TableRequest request = table_request(settings);
    if (prior != nullptr) std::tie(request.prior, request.classes) = std::pair(prior->encoding.get(), prior->classes);
    reading = survey_tables(reading.sources ? *reading.sources : delimited_files(paths, options, true), request,
                            options, observer);
  }
  if (reading.encoding) reading.exposure_power = exposure_power(fit_options(settings).loss, *reading.encoding);
  return reading;
}

TableReading reading_for(const Model& model, const Settings& settings) {
  TableReading reading{model.encoding, dialect_of(settings), settings.keep,
                       !settings.no_offsets && settings.offsets.empty(), model.classes};
  if (!model.encoding) return reading;
  if (reading.reads_offsets) reading.exposure_power = exposure_power(model.loss, *model.encoding);
  const bool is_renamed = !settings.target.empty() && settings.target != model.encoding->duties[kTarget];
  if (!is_renamed && settings.date_format.empty()) return reading;
  const auto changed = std::make_shared<Encoding>(*model.encoding);
  if (is_renamed) changed->duties[kTarget] = settings.target;
  if (!settings.date_format.empty()) {
    changed->dialect.date_format = settings.date_format;
    for (Column& column : changed->columns) {
      if (column.role == Role::date) column.format.convention = kStatedFormat;
    }
  }
  reading.encoding = changed;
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
