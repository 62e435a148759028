#pragma once

#include <deque>
#include <vector>

#include "objective/objective.hpp"

namespace sparsefit {

/// As long as it can be without costing more than the two products of an iteration, or, beside a paged matrix, more
/// memory.
std::size_t history_length(const Problem& problem);

/// The last few steps s and gradient changes y. The two-loop recursion runs on their dot products (Chen, Wang and
/// Zhou 2014), so a direction costs one batch of dots and one linear combination, however long the history.
/// Each rank keeps and works on only its slice of the pairs.
class LbfgsHistory {
 public:
  LbfgsHistory(Objective& objective, std::size_t length);

  /// Offers a step and the change of the gradient along it. The pair is kept if its curvature is positive.
  void add(std::initializer_list<Summand> step, std::initializer_list<Summand> change);
  /// out = −H · gradient.
  void direction(ConstSpan gradient, Span out);
  /// Forgets every pair, after a direction that failed. False if there was none, so that a retry would fail too.
  bool restart();
  [[nodiscard]] bool empty() const { return order_.empty(); }

 private:
  struct Slot {
    Vector step, change;
    double step_gradient = 0, change_gradient = 0;
    std::vector<double> step_change;    ///< s · y of each slot as new as this or newer
    std::vector<double> change_change;  ///< y · y of each slot
  };
  void measure(ConstSpan gradient_slice);

  Objective& objective_;
  std::vector<Slot> slots_;
  std::deque<std::size_t> order_;  ///< oldest first
  std::size_t free_slot_ = 0;
  bool has_new_pair_ = false;
};

}  // namespace sparsefit
