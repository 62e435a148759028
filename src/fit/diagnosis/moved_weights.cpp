#include "fit/diagnosis/moved_weights.hpp"

namespace sparsefit {

MovedWeights::MovedWeights(const SolverContext& context)
    : objective_(context.objective), point_(context.point), outputs_(objective_.problem().outputs()) {
  Buffer<double> staging;
  weights_.append(objective_.backend().on_host(objective_.weights(point_), staging));
  for (const double intercept : ConstSpan(weights_).last(outputs_)) intercepts_.push_back({intercept});
}

void MovedWeights::set(std::size_t column, std::size_t output, double weight) {
  const double old = std::exchange(weights_[column * outputs_ + output], weight);
  has_moved_ = has_moved_ || old != weight;
  if (objective_.problem().has_intercept())
    intercepts_[output].add_product(old - weight, objective_.problem().moments(column).mean);
}

bool MovedWeights::adopt(double allowance) {
  const Problem& problem = objective_.problem();
  const Span intercepts = Span(weights_).last(outputs_);
  std::ranges::transform(intercepts_, intercepts.begin(), &CompensatedSum::value);
  if (problem.rounds_on_writing()) std::ranges::copy(problem.intercepts_as_written(weights_), intercepts.begin());
  Buffer<double> staging;
  const Buffer<double> old(objective_.backend().on_host(point_.weights, staging));
  const auto value_at = [&](ConstSpan weights) {
    objective_.backend().upload(weights, point_.weights);
    objective_.evaluate_weights(point_);
    return point_.value();
  };
  const double highest = point_.value() + allowance;
  if (value_at(weights_) <= highest) return true;
  value_at(old);
  return false;
}

}  // namespace sparsefit
