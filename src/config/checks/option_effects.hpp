#pragma once

#include "api/reading/data_options.hpp"
#include "config/settings.hpp"

// These throw UsageError for a given option that a command's input cannot obey; see Needs.
namespace sparsefit {

/// For the files that a model is made from.
DataOptions options_to_learn(const std::vector<std::string>& paths, const Settings& settings,
                             std::shared_ptr<const Model> prior = {});
DataOptions options_to_score(const std::vector<std::string>& paths, const Model& model, const Settings& settings);
void refuse_options_of_data(const Settings& settings);

}  // namespace sparsefit
