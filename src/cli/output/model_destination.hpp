#pragma once

#include <optional>

#include "api/training/training.hpp"
#include "cli/output/console.hpp"
#include "config/settings.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

/// As save_model does. A fit that stopped short keeps the model that it replaces beside it, and says where. Returns the
/// seconds that it took.
double save_training(const Training& training, OutputFile& file, const std::string& path, Observer& observer);

/// Where a trained model goes. Making one checks the path, so do that before the long work.
class ModelDestination {
 public:
  /// Only the rank that `leads` writes.
  ModelDestination(const Settings& settings, bool leads);

  /// Writes the model if there is a path, says how the fit ended, and returns the exit code.
  int deliver(const Training& training, Console& console);
  [[nodiscard]] double write_seconds() const { return seconds_; }

 private:
  std::string path_;
  std::optional<OutputFile> file_;
  double seconds_ = 0;
};

}  // namespace sparsefit
