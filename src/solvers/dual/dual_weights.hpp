#pragma once

#include <vector>

#include "objective/objective.hpp"
#include "solvers/dual/dual_sweep.hpp"

namespace sparsefit {

/// The weights of dual coordinate descent, in units where each has the same L2 penalty. A weight whose own
/// penalty is none or next to none, like the intercept, takes proximal-point steps: it gets more, whose centre moves to
/// it after each epoch.
class DualWeights {
 public:
  /// Points the state at these weights, and at a rescaled copy of the matrix if the units need one. The centres are
  /// those of `start`.
  DualWeights(const Objective& objective, ConstSpan start, DualState& state);

  /// Whether the weights are a linear function of the dual point, but for the intercept's centre.
  [[nodiscard]] bool are_linear() const { return rules_.empty() && tethered_.empty(); }
  [[nodiscard]] double first_centre() const { return centres_[0]; }

  /// Takes [X 1]ᵀθ of a dual point, shrunk so that the weights which it implies are nearest to `start`, and returns
  /// the factor. The weights must be linear.
  double adopt(ConstSpan product, ConstSpan start);
  /// Over the ranks, for the intercepts and so many of the first features.
  void average(Objective& objective, std::size_t features);
  /// A move shows by how much the dual point misses a constraint. Returns about what meeting them would add to the gap.
  double move_centres();
  /// As the problem's weights.
  void write(Span out) const;

 private:
  struct Tether {
    std::size_t parameter;
    double share;  ///< of its penalty, the part that pulls to its centre and not to 0
  };

  [[nodiscard]] std::size_t outputs() const { return problem_.outputs(); }
  [[nodiscard]] double unit(std::size_t column) const { return units_.empty() ? 1 : units_[column]; }
  [[nodiscard]] double bias_square() const;
  void rescale_columns();
  void make_rules(const Penalty& penalty);
  void add(std::size_t i, double amount);

  const Problem& problem_;
  DualState& state_;
  double light_square_;
  bool tethers_common_;
  Buffer<double> weights_, sums_, units_, values_;
  std::vector<WeightRule> rules_;
  std::vector<Tether> tethered_;
  std::vector<double> centres_;  ///< of the intercepts, and then of those
};

}  // namespace sparsefit
