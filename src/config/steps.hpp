#pragma once

#include "api/sparsefit.hpp"
#include "config/settings.hpp"

// The library's steps, as settings ask for them. All are collective.
namespace sparsefit {

/// Reads the data, and settles the settings by it. See DataOptions for `keeps_classes`.
TrainingData read_training_data(const Context& context, Settings& settings, bool keeps_classes = false);

/// Fills in what the settings leave to the data and to the prior, above all the loss, and checks the result.
void settle(const Context& context, const TrainingData& data, Settings& settings);

/// The data must have settled the settings.
Training train_model(const Context& context, const TrainingData& data, const Settings& settings);

/// The model's own record supplies its penalty. `options` are those that the settings give for reading the rows.
Summary summarise_model(const Context& context, const Model& model, const std::vector<std::string>& paths,
                        DataOptions options, Settings settings);

}  // namespace sparsefit
