#include "api/reading/table_setup.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "fit/plan/plan.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/frames/frame_source.hpp"
#include "io/stream/byte_source.hpp"
#include "io/survey/table_survey.hpp"
#include "io/table/table_files.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {

TableRequest table_request(const TableOptions& table, const TextOptions& text) {
  TableRequest request;
  static_cast<TextOptions&>(request) = text;
  request.duties = {table.target,          table.weight_column, table.offset_column,
                    table.exposure_column, table.group_column,  table.trials_column};
  for (const std::string& mark : table.missing) request.missing.emplace_back(trimmed(mark));
  request.hash_bits = static_cast<std::size_t>(table.hash_bits);
  request.by_role = {table.numeric, table.categorical, table.text, table.ignore, table.date};
  request.exact = table.exact;
  request.crosses = table.cross;
  request.finds_text = table.finds_text;
  request.min_count = static_cast<std::uint64_t>(table.min_count);
  return request;
}

ReadOptions read_options(const DataOptions& options) {
  const RowStart single = options.weighted ? RowStart::weighted_label : RowStart::label;
  const RowStart list = options.weighted ? RowStart::weighted_labels : RowStart::labels;
  const RowStart labelled = options.multilabel ? list : single;
  const RowStart unlabelled = options.keep_blank_lines ? RowStart::nothing_even_if_blank : RowStart::nothing;
  const std::uint64_t memory = options.memory ? *options.memory : memory_limit({});
  return {
      .start = options.unlabeled ? unlabelled : labelled,
      .regression = !traits_of(options.loss).is_classifier() && !options.keeps_classes,
      .verbatim = options.verbatim,
      .memory = memory,
      .plan_storage = [memory](std::uint64_t bytes, std::uint64_t rows) { return plan_storage(bytes, rows, memory); },
      .table = {.dialect = options.dialect,
                .sources = options.frame ? std::optional(sources_of(options.frame)) : std::nullopt}};
}

ReadOptions plan_reading(const std::vector<std::string>& paths, const DataOptions& options, Observer& observer,
                         Cluster* cluster, bool keeps_rows) {
  ReadOptions reading = read_options(options);
  reading.cluster = cluster;
  reading.keeps_rows = keeps_rows;
  TableReading& table = reading.table;
  TableRequest request = table_request(options.table, options.text);
  request.dialect = options.dialect;
  if (options.prior && options.prior->encoding)
    std::tie(request.prior, request.classes) = std::pair(options.prior->encoding.get(), options.prior->classes);
  blaming_damage(paths, [&] {
    if (!table.sources && is_binary_data(paths[0])) {
      table.encoding = encoding_of_binary(paths[0]);
    } else if (!options.table.target.empty() || request.prior != nullptr) {
      if (options.unlabeled) throw UsageError("‹unlabeled› and ‹target› contradict each other. Keep one.");
      table =
          survey_tables(table.sources ? *table.sources : table_files(paths, reading, true), request, reading, observer);
    }
  });
  if (table.encoding) table.exposure_power = exposure_power_of(options.loss, *table.encoding);
  return reading;
}

ReadOptions reading_for(const Model& model, const DataOptions& options) {
  DataOptions own = options;
  own.multilabel = options.multilabel || model.scheme == Scheme::multilabel;
  ReadOptions reading = read_options(own);
  TableReading& table = reading.table;
  table.encoding = model.encoding;
  table.keep = options.table.keep;
  table.reads_offsets = !options.no_offsets && options.offsets.empty();
  table.classes = model.classes;
  if (!model.encoding) return reading;
  if (table.reads_offsets) table.exposure_power = exposure_power_of(model.loss, *model.encoding);
  const std::string& target = options.table.target;
  const bool is_renamed = !target.empty() && target != model.encoding->duties[kTarget];
  if (!is_renamed && options.dialect.date_format.empty()) return reading;
  const auto changed = std::make_shared<Encoding>(*model.encoding);
  if (is_renamed) changed->duties[kTarget] = target;
  if (!options.dialect.date_format.empty()) {
    changed->dialect.date_format = options.dialect.date_format;
    for (Column& column : changed->columns) {
      if (column.role == Role::date) column.format.convention = kStatedFormat;
    }
  }
  table.encoding = changed;
  return reading;
}

std::string name_of_rows(const std::vector<std::string>& paths, const DataOptions& options) {
  return options.frame ? options.frame->name : display_name(paths[0]);
}

double exposure_power_of(const Loss& loss, const Encoding& encoding) {
  return encoding.duties[kExposure].empty() ? 0 : traits_of(loss).exposure_power;
}

}  // namespace sparsefit
