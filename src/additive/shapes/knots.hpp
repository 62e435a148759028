#pragma once

#include <optional>
#include <span>
#include <vector>

namespace sparsefit {

/// The values that a number takes in the rows with a weight, but for wild ones.
class ValueSpread {
 public:
  /// A missing value is NaN.
  ValueSpread(std::span<const double> values, std::span<const double> weights);

  /// Whether a curve could be anything but the plain number.
  [[nodiscard]] bool suits_a_curve() const { return values_.size() > (wild_low_ || wild_high_ ? 1U : 2U); }
  [[nodiscard]] bool varies() const { return values_.size() > 1; }

  /// Some of the values, for about so many pieces that are neither long nor full.
  [[nodiscard]] std::vector<double> knots(std::size_t pieces) const;
  /// The same with one more knot on each side: at its wildest value or, without one, a whole range further out.
  [[nodiscard]] std::vector<double> extended_knots(std::size_t pieces) const;

 private:
  std::vector<double> values_;  ///< distinct and ascending; of a sample if there are many, but with both ends
  std::vector<double> ranks_;   ///< per value, the share of the weight below it, and half of its own
  std::optional<double> wild_low_, wild_high_;  ///< the wildest value on each side
};

}  // namespace sparsefit
