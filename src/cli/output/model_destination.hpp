#pragma once

#include <optional>

#include "cli/output/console.hpp"
#include "experiment/training/training.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

/// Where a trained model goes. Making one checks the path, so do that before the long work.
class ModelDestination {
 public:
  /// Only the rank that `leads` writes.
  ModelDestination(const Settings& settings, bool leads);

  /// Writes the model if there is a path, says how the fit ended, and returns the exit code.
  int deliver(Training& training, Console& console);

 private:
  std::string path_;
  std::optional<OutputFile> file_;
};

}  // namespace sparsefit
