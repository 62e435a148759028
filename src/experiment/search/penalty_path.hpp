#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// The values of one penalty option that cross-validation tries, from the strongest penalty to the weakest.
struct PenaltyPath {
  std::string key;  ///< C, l1 or l2; empty for the settings as they are
  std::vector<double> values;
  double emptying_value = NAN;  ///< from this value on, towards the strong end, every weight is zero

  // For a path that came from the data, and so may go on.
  double step = 0;          ///< the ratio of one value to the one before; 0 for --values
  double l1_of_value = 0;   ///< l1 is this times the strength, which is the value or 1 / C
  double l2_of_value = 0;   ///< likewise
  double least_spread = 1;  ///< the standard deviation of the smallest feature, in the penalty's units
  double least_l2 = 0;      ///< an L2 penalty that is weak even for that feature

  [[nodiscard]] double strength(double value) const { return key == "C" ? 1 / value : value; }
  /// Whether the last penalty still holds back the smallest feature, beside a held-out loss of this size.
  [[nodiscard]] bool still_binds(double loss) const;
  /// Appends the next weaker value. False if that is out of range.
  bool extend();
};

/// Which option --search means. Throws UsageError if the penalty was given the other way.
std::string searched_key(const Settings& settings);
Settings with_penalty(Settings settings, const std::string& key, double value);

/// Takes --values, or else a range from the data.
PenaltyPath make_path(const Trainer& trainer, const Settings& settings);

}  // namespace sparsefit
