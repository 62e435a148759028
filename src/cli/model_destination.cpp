#include "cli/model_destination.hpp"

#include "cli/commands.hpp"
#include "core/cluster.hpp"
#include "core/text.hpp"
#include "io/model_file.hpp"

namespace sparsefit {

ModelDestination::ModelDestination(const Settings& settings) : path_(settings.output) {
  if (!path_.empty() && cluster().leads()) file_.emplace(path_, input_paths(settings));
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

}  // namespace sparsefit
