#include "cli/model_destination.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/cluster.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "io/model_file.hpp"

namespace sparsefit {

ModelDestination::ModelDestination(const Settings& settings) : path_(settings.output) {
  if (!path_.empty() && cluster().leads()) file_.emplace(path_, input_paths(settings));
  if (settings.json && is_standard_output()) {
    throw UsageError("the model and --json would both go to standard output. Write the model to a file.");
  }
}

int ModelDestination::deliver(Training& training, Console& console) {
  console.clear_progress();
  if (file_) {
    const Stopwatch clock;
    write_model(training.model, *file_);
    file_->commit();
    training.write_seconds = clock.seconds();
    console.note("wrote " + printable(path_));
  } else {
    console.note("no model was written; pass -o FILE to keep it");
  }
  if (training.fit.succeeded()) return kDone;
  console.warn(training.fit.advice);
  return kStoppedShort;
}

std::string training_summary(const Training& training) {
  const FitResult& fit = training.fit;
  Table rows{
      {"status", std::string(name_of(fit.status))},
      {"solver", fmt::format("{} on {}, {}, {:.3g} s", fit.solver, fit.device,
                             counted(static_cast<std::uint64_t>(fit.iterations), "iteration"), training.fit_seconds)},
      {"objective", fmt::format("{:.10g}", fit.objective)},
      {"gap", fmt::format("{:.2g} ({})", fit.gap, fit.certified ? "certified" : "estimated")},
      {"weights", counted(training.model.nonzero_weights(), "non-zero")},
  };
  if (training.validation) {
    for (const auto& row : field_rows(metrics_to_json(*training.validation)))
      rows.push_back({"validation " + row[0], row[1]});
  }
  return format_table(rows);
}

}  // namespace sparsefit
