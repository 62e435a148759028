#include "config/command_table.hpp"

#include <array>
#include <cstdint>

namespace sparsefit {

std::span<const CommandSpec> command_table() {
  constexpr std::size_t kAny = SIZE_MAX;
  // Commands that take a config may find their data there, so they need no operand.
  static constexpr std::array kCommands{
      CommandSpec{"train", "DATA...", 0, kAny, "Fit a model to a table or to libsvm data.",
                  "sparsefit train customers.csv --target churned -o model.json"},
      CommandSpec{"predict", "MODEL DATA...", 2, kAny, "Write one prediction per row.",
                  "sparsefit predict model.json test.svm --type probability"},
      CommandSpec{"evaluate", "MODEL DATA...", 2, kAny, "Score a model on labelled data.",
                  "sparsefit evaluate model.json test.svm"},
      CommandSpec{"inspect", "DATA...|MODEL", 1, kAny, "Describe data or a model.", "sparsefit inspect train.svm"},
      CommandSpec{"compare", "DATA...", 0, kAny, "Race the solvers on one objective.",
                  "sparsefit compare train.svm --report solvers.html"},
      CommandSpec{"cv", "DATA...", 0, kAny, "Choose the penalty by cross-validation, then refit.",
                  "sparsefit cv train.svm -o model.json"},
      CommandSpec{"run", "EXPERIMENT.json", 1, 1, "Train a grid or a list of configs.",
                  "sparsefit run experiment.json -o results"},
      CommandSpec{"export", "MODEL", 1, 1, "Write a model in another format.",
                  "sparsefit export model.json --format csv"},
      CommandSpec{"convert", "DATA...", 1, kAny,
                  "Write data as a binary file that opens at once and may exceed memory.",
                  "sparsefit convert train.svm.gz -o train.bin"},
  };
  return kCommands;
}

}  // namespace sparsefit
