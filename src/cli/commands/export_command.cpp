#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "io/export/sql_export.hpp"
#include "io/model/model_export.hpp"
#include "io/model/model_file.hpp"
#include "io/table/column_names.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

std::string export_format(const Settings& settings) {
  std::string format = settings.format;
  if (format.empty() && names_csv_file(settings.output)) format = "csv";
  if (format.empty() && folded(settings.output).ends_with(".sql")) format = "sql";
  if (format.empty()) throw UsageError("export needs a format. Pass --format liblinear, csv or sql.");
  if (format == "liblinear" && !settings.reading.feature_names.empty())
    throw UsageError("--feature-names is for CSV and SQL, since LIBLINEAR's format has no names. Leave it out.");
  for (const char* key : {"table", "dialect", "type", "threshold", "keep", "no_offsets"}) {
    if (format != "sql" && settings.given.contains(key))
      throw UsageError(marked(key) + " is for --format sql. Leave it out.");
  }
  return format;
}

std::string query_for(const Model& model, const Settings& settings, const FeatureNames& names) {
  SqlOptions options{.table = settings.sql_table,
                     .dialect = settings.sql_dialect,
                     .type = settings.type,
                     .keep = settings.reading.table.keep,
                     .threshold = settings.threshold,
                     .no_offsets = settings.reading.no_offsets,
                     .name_of = [&](std::uint64_t id) { return names[id]; }};
  if (model.encoding) {
    if (!settings.reading.feature_names.empty())
      throw UsageError("--feature-names is not for a table's query, which has the columns' names. Leave it out.");
    std::vector<std::string> columns;
    for (const Column& column : model.encoding->columns) columns.push_back(column.name);
    options.keep = ColumnNames(columns).rejoin(options.keep);
  }
  return export_sql(model, options);
}

}  // namespace

int export_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const std::string format = export_format(settings);
  OutputFile output(settings.output.empty() ? "-" : settings.output);
  const Model model = read_model(invocation.operands[0]);
  const FeatureNames names(settings.reading.feature_names, model, console);
  if (format == "sql") {
    output.write(query_for(model, settings, names));
  } else if (format == "csv") {
    export_csv(model, names, output, settings.reading.verbatim);
  } else {
    export_liblinear(model, output);
  }
  output.commit();
  return kDone;
}

}  // namespace sparsefit
