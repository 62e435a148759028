#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "fit/fitter/trainer.hpp"
#include "spec/search_options.hpp"

namespace sparsefit {

/// The values of one penalty option that cross-validation tries, from the strongest penalty to the weakest.
struct PenaltyPath {
  PenaltyOptions base;  ///< but for the searched number
  PenaltyKey key = PenaltyKey::c;
  std::vector<double> values;
  double emptying_value = NAN;  ///< from this value on, towards the strong end, every weight is zero

  // For a path that came from the data, and so may go on.
  double step = 0;          ///< the ratio of one value to the one before; 0 for --values
  double l1_of_value = 0;   ///< l1 is this times the strength, which is the value or 1 / C
  double l2_of_value = 0;   ///< likewise
  double least_spread = 1;  ///< the standard deviation of the smallest feature, in the penalty's units
  double least_l2 = 0;      ///< an L2 penalty that is weak even for that feature

  [[nodiscard]] double strength(double value) const { return key == PenaltyKey::c ? 1 / value : value; }
  [[nodiscard]] PenaltyOptions penalty_at(double value) const;
  /// Those of the values from this place on.
  [[nodiscard]] std::vector<PenaltyOptions> penalties(std::size_t first = 0) const;
  /// Whether the last penalty still holds back the smallest feature, beside a held-out loss of this size.
  [[nodiscard]] bool still_binds(double loss) const;
  /// Appends the next weaker value. False if that is out of range.
  bool extend();
};

/// Takes --values, or else a range from the data.
PenaltyPath make_path(const Trainer& trainer, const PenaltyOptions& base, const SearchOptions& search);

}  // namespace sparsefit
