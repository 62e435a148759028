#pragma once

#include "config/json.hpp"
#include "config/steps.hpp"

namespace sparsefit {

/// Those of --solvers, each checked, or else every solver that suits the settings. Reads no data.
std::vector<std::string> solvers_to_compare(const Settings& settings);

/// Fits the same objective with each, and returns their training reports, fastest first. A solver that fails
/// comes last, with only `solver`, `status` and `error`. If all fail, the first error is thrown.
Json compare_solvers(const Context& context, const TrainingData& data, const Settings& settings,
                     const std::vector<std::string>& solvers);

}  // namespace sparsefit
