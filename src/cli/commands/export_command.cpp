#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "io/model/model_export.hpp"
#include "io/model/model_file.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {

int export_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const bool is_csv = settings.format.empty() ? names_csv_file(settings.output) : settings.format == "csv";
  if (settings.format.empty() && !is_csv)
    throw UsageError("export needs a format. Pass --format liblinear or --format csv.");
  if (!is_csv && !settings.reading.feature_names.empty())
    throw UsageError("--feature-names is for CSV, since LIBLINEAR's format has no names. Leave it out.");
  OutputFile output(settings.output.empty() ? "-" : settings.output);
  const Model model = read_model(invocation.operands[0]);
  if (is_csv) {
    export_csv(model, FeatureNames(settings.reading.feature_names, model, console), output, settings.reading.verbatim);
  } else {
    export_liblinear(model, output);
  }
  output.commit();
  return kDone;
}

}  // namespace sparsefit
