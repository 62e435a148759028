#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "io/model/model_export.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit {

int export_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const bool is_csv = settings.format.empty() ? settings.output.ends_with(".csv") : settings.format == "csv";
  if (settings.format.empty() && !is_csv)
    throw UsageError("export needs a format. Pass --format liblinear or --format csv.");
  OutputFile output(settings.output.empty() ? "-" : settings.output, {invocation.operands[0], settings.feature_names});
  const Model model = read_model(invocation.operands[0]);
  if (is_csv) {
    export_csv(model, FeatureNames(settings.feature_names, model, console), output);
  } else {
    if (!settings.feature_names.empty()) console.warn("--feature-names is ignored: LIBLINEAR's format has no names");
    export_liblinear(model, output);
  }
  output.commit();
  return kDone;
}

}  // namespace sparsefit
