#pragma once

#include <string>
#include <vector>

#include "config/settings.hpp"
#include "objective/problem.hpp"

namespace sparsefit {

/// The values of one penalty option that cross-validation tries, from the strongest penalty to the weakest.
struct PenaltyPath {
  std::string key;  ///< C, l1 or l2
  std::vector<double> values;
  std::vector<std::size_t> watched;  ///< the weights that move first, whose course the report shows
};

/// Which option --search means. Throws UsageError if the penalty was given the other way.
std::string searched_key(const Settings& settings);
Settings with_penalty(Settings settings, const std::string& key, double value);

/// Takes --values, or else a range from the data.
PenaltyPath make_path(const Problem& problem, const Settings& settings);

}  // namespace sparsefit
