#pragma once

#include "objective/problem/targets.hpp"

namespace sparsefit {

/// FeatureRules for the columns of some data.
class WeightRules {
 public:
  /// `targets` must outlive this.
  WeightRules(const FeatureRules& rules, const FeatureSet& columns, const Targets& targets);

  /// Takes the penalty's terms in place of any earlier ones. Throws InputError unless they suit the data's.
  void weigh_terms(const PenaltyOptions& penalty, const Dataset& data);

  [[nodiscard]] bool has_factors() const { return !factors_.empty(); }
  /// A column's own factor times its term's.
  [[nodiscard]] TermPenalty factors(std::size_t column) const {
    return factors_.empty() ? TermPenalty() : factors_[column];
  }
  [[nodiscard]] bool is_spared(std::size_t column) const { return factors(column).l1 + factors(column).l2 == 0; }
  /// The number of columns without any penalty.
  [[nodiscard]] std::size_t spared() const { return spared_; }

  [[nodiscard]] bool has_limits() const { return !limits_.empty(); }
  /// Whether the limits keep some weight of the problem away from 0.
  [[nodiscard]] bool excludes_zero() const { return excludes_zero_; }
  /// Of a parameter, in the problem's units.
  [[nodiscard]] Interval limits(std::size_t i) const;

  /// The model's weight for the problem's. One at a limit is exactly that limit.
  [[nodiscard]] double written(std::size_t i, double weight) const;
  /// The reverse.
  [[nodiscard]] double read(std::size_t i, double written) const { return (written - prior(i)) / targets_.scale; }

  /// Adds the features that the data lacks but the prior or a limit gives a weight.
  void add_absent_features(Model& model) const;
  /// What limits on those cost, for a penalty in the user's units.
  [[nodiscard]] double absent_penalty(double l1, double l2) const { return l1 * absent_l1_ + l2 * absent_l2_; }

 private:
  [[nodiscard]] double prior(std::size_t i) const { return targets_.prior.empty() ? 0 : targets_.prior[i]; }
  void find_absent_features(const FeatureRules& rules, const FeatureSet& columns);

  const Targets& targets_;
  Buffer<double> own_factors_;
  Buffer<TermPenalty> factors_;
  Buffer<Interval> limits_;  ///< per column, as the user gave them
  std::size_t spared_ = 0;
  bool excludes_zero_ = false;
  Buffer<std::uint64_t> absent_ids_;
  Buffer<double> absent_weights_;
  double absent_l1_ = 0;
  double absent_l2_ = 0;
};

}  // namespace sparsefit
