#include "config/command_table.hpp"

#include <array>
#include <cstdint>

namespace sparsefit {

std::span<const CommandSpec> command_table() {
  constexpr std::size_t kAny = SIZE_MAX;
  // Commands that take a config may find their data there, so they need no operand.
  static constexpr std::array kCommands{
      CommandSpec{"train", "DATA...", 0, kAny, "Fit a model to libsvm data.",
                  "sparsefit train train.svm -C 10 -o model.json"},
      CommandSpec{"predict", "MODEL DATA...", 2, kAny, "Write one prediction per row.",
                  "sparsefit predict model.json test.svm --type probability"},
      CommandSpec{"evaluate", "MODEL DATA...", 2, kAny, "Score a model on labelled data.",
                  "sparsefit evaluate model.json test.svm"},
      CommandSpec{"inspect", "DATA...|MODEL", 1, kAny, "Describe data or a model.", "sparsefit inspect train.svm"},
  };
  return kCommands;
}

}  // namespace sparsefit
