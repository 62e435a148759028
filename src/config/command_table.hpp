#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sparsefit {

struct CommandSpec {
  std::string_view name;
  std::string_view operands;
  std::size_t fewest_operands;
  std::size_t most_operands;
  std::string_view summary;
  std::string_view example;
};

// Commands that take a config may find their data there, so they need no operand.
inline constexpr std::array kCommands{
    CommandSpec{"train", "DATA...", 0, SIZE_MAX, "Fit a model to a table or to libsvm data.",
                "sparsefit train customers.csv --target churned -o model.json"},
    CommandSpec{"predict", "MODEL DATA...", 2, SIZE_MAX, "Write one prediction per row.",
                "sparsefit predict model.json test.svm --type probability"},
    CommandSpec{"evaluate", "MODEL DATA...", 2, SIZE_MAX, "Score a model on labelled data.",
                "sparsefit evaluate model.json test.svm"},
    CommandSpec{"summary", "MODEL DATA...", 2, SIZE_MAX,
                "List a model's effects with their errors, from its training data.",
                "sparsefit summary model.json customers.csv"},
    CommandSpec{"inspect", "DATA...|MODEL", 1, SIZE_MAX, "Describe data or a model.", "sparsefit inspect train.svm"},
    CommandSpec{"compare", "DATA...", 0, SIZE_MAX, "Race the solvers on one objective.",
                "sparsefit compare train.svm --report solvers.html"},
    CommandSpec{"cv", "DATA...", 0, SIZE_MAX, "Choose the penalty by cross-validation, then refit.",
                "sparsefit cv train.svm -o model.json"},
    CommandSpec{"run", "EXPERIMENT.json", 1, 1, "Train a grid or a list of configs.",
                "sparsefit run experiment.json -o results"},
    CommandSpec{"export", "MODEL", 1, 1, "Write a model in another format.",
                "sparsefit export model.json --format csv"},
    CommandSpec{"convert", "DATA...", 1, SIZE_MAX,
                "Write data as a binary file that opens at once and may exceed memory.",
                "sparsefit convert train.svm.gz -o train.bin"},
};

}  // namespace sparsefit
