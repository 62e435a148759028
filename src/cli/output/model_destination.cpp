#include "cli/output/model_destination.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit {

double save_training(const Training& training, OutputFile& file, const std::string& path, Observer& observer) {
  const Stopwatch clock;
  if (!training.succeeded()) file.keep_older();
  save_model(training.model, file, path);
  if (!file.older().empty()) {
    observer.warn(fmt::format("the fit's status is {}, so the older {} was kept as {}", name_of(training.status),
                              printable(path), printable(file.older())));
  }
  return clock.seconds();
}

ModelDestination::ModelDestination(const Settings& settings, bool leads) : path_(settings.output) {
  if (!path_.empty() && leads) file_.emplace(path_);
}

int ModelDestination::deliver(const Training& training, Console& console) {
  console.clear_progress();
  bool is_delivered = true;
  if (file_) {
    is_delivered = console.attempt([&] { seconds_ = save_training(training, *file_, path_, console); });
    if (is_delivered) console.note("wrote " + printable(path_));
  } else {
    console.note("no model was written; pass -o FILE to keep it");
  }
  if (!training.succeeded()) console.warn(training.advice);
  if (!is_delivered) return kBadInput;
  return training.succeeded() ? kDone : kStoppedShort;
}

}  // namespace sparsefit
