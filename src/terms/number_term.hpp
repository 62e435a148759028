#pragma once

#include "terms/term.hpp"

namespace sparsefit {

/// A number has the level "" for its value, then "missing" if some row lacked it, then the words that recurred among
/// the numbers. A row without a value takes the mean.
class NumberRules : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override;
  void observe(const Term& term, const Batch& batch, Observations& found) const override;
  void settle(const Term& term, Findings& findings) const override;
  Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const override;
  bool express(const Term& term, Expression& out) const override;
  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override;
  [[nodiscard]] std::string describe(const Term& term) const override;
  [[nodiscard]] std::size_t count_with_units(const Term& /*term*/) const override { return 1; }
  [[nodiscard]] bool matches_by_value() const override { return true; }

 protected:
  /// The feature is value / step − origin.
  struct Scale {
    double step, origin;
  };
  [[nodiscard]] virtual Scale scale_of(const Term& /*term*/) const { return {1, 0}; }
  /// Adds the value and the levels before `end`. Returns the node of the cell's number or time.
  std::size_t express_value(const Term& term, std::size_t end, Expression& out) const;
  /// ", missing in 3 rows" and the like, for the levels before `end`.
  [[nodiscard]] static std::string describe_gaps(const Term& term, std::size_t end);
};

}  // namespace sparsefit
