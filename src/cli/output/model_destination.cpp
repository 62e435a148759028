#include "cli/output/model_destination.hpp"

#include "base/text.hpp"
#include "cli/commands/commands.hpp"

namespace sparsefit {

ModelDestination::ModelDestination(const Settings& settings, bool leads) : path_(settings.output) {
  if (!path_.empty() && leads) file_.emplace(path_);
}

int ModelDestination::deliver(Training& training, Console& console) {
  console.clear_progress();
  bool is_delivered = true;
  if (file_) {
    is_delivered = console.attempt([&] { save_training(training, *file_, path_, console); });
    if (is_delivered) console.note("wrote " + printable(path_));
  } else {
    console.note("no model was written; pass -o FILE to keep it");
  }
  if (!training.fit.succeeded()) console.warn(training.fit.advice);
  if (!is_delivered) return kBadInput;
  return training.fit.succeeded() ? kDone : kStoppedShort;
}

}  // namespace sparsefit
