#pragma once

#include "api/reading/training_data.hpp"

// The loss that the labels call for. Both functions are collective, and throw InputError where only the user can tell.
namespace sparsefit {

struct LossChoice {
  Loss loss;
  std::string_view reason;  ///< such as "the labels are words"
};

/// Refuses whole numbers that may be classes or a quantity. `table` may give the target a role, and a `multiclass`
/// says that offsets do not make such numbers counts.
LossChoice choose_loss(const Context& context, const TrainingData& data, const TableOptions& table = {},
                       Multiclass multiclass = Multiclass::automatic);

/// Refuses a loss that contradicts the target's role, and shares as classes.
void check_loss(const Context& context, const TrainingData& data, const TableOptions& table, const FitOptions& options);

/// "logistic, for 5 classes".
std::string describe_loss(const Loss& loss, const Dataset& data);

}  // namespace sparsefit
