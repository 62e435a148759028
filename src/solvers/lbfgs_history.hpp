#pragma once

#include <deque>
#include <vector>

#include "objective/objective.hpp"

namespace sparsefit {

/// The last few steps s and gradient changes y. The two-loop recursion runs on their dot products (Chen, Wang and
/// Zhou 2014), so a direction costs one batch of dots and one linear combination, however long the history.
class LbfgsHistory {
 public:
  LbfgsHistory(Objective& objective, std::size_t length);

  /// Where the caller writes the next pair before calling direction().
  Span new_step() { return slots_[free_slot_].step; }
  Span new_change() { return slots_[free_slot_].change; }

  /// out = −H · gradient, after taking in the new pair if there is one and its curvature is positive.
  void direction(ConstSpan gradient, bool has_new_pair, Span out);
  void clear() { order_.clear(); }
  [[nodiscard]] bool empty() const { return order_.empty(); }

 private:
  struct Slot {
    Vector step, change;
    double step_gradient = 0, change_gradient = 0;
    std::vector<double> step_change;    ///< s · y of each slot as new as this or newer
    std::vector<double> change_change;  ///< y · y of each slot
  };
  void measure(ConstSpan gradient, bool has_new_pair);

  Backend& backend_;
  std::vector<Slot> slots_;
  std::deque<std::size_t> order_;  ///< oldest first
  std::size_t free_slot_ = 0;
};

}  // namespace sparsefit
