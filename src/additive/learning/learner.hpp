#pragma once

#include "additive/learning/parts.hpp"
#include "additive/shapes/shape_plan.hpp"
#include "base/stopwatch.hpp"

namespace sparsefit {

/// The shapes and the penalties that the rows ask for.
struct Learnt {
  ShapedData shaped;
  FitOptions options;  ///< for the shaped data, at those penalties
  std::vector<LearntPenalty> penalties;
  Model start;  ///< of the shaped data, near its optimum
  std::int64_t rounds = 0;
  bool was_cut_short = false;  ///< by a signal or a limit
  std::shared_ptr<const Covariance> covariance = {};
};

/// Alternates Newton steps with updates of the penalties, and adds pairs a few at a time. The loss must be smooth, and
/// the model one fit.
Learnt learn(const Context& context, const Dataset& data, const FitOptions& options, ShapePlan plan,
             const Stopwatch& clock);

}  // namespace sparsefit
