#include "additive/learning/sampling.hpp"
#include "objective/problem/limits.hpp"

namespace sparsefit {

Sampling::Sampling(const Problem& problem) : problem_(problem), data_(problem.data()) {
  has_counts_ = (data_.label_set.are_shares || std::ranges::count(data_.weights, 1.0) > 0) &&
                std::ranges::all_of(data_.weights, [](double weight) { return weight == std::floor(weight); });
  for (std::size_t row = 0; row < data_.matrix.rows; ++row) {
    const double share = problem.rows().weights[row];
    if (share == 0) continue;
    observations_ += count(row);
    share_squares_ += share * share / count(row);
  }
}

double Sampling::noise(ConstSpan derivative, ConstSpan curvature, double freedom) const {
  if (problem_.rows().traits().gives_probabilities) return share_squares_;
  constexpr double kLeastLeftShare = 0.02;
  // Keeps the noise of an exact fit above rounding.
  constexpr double kLeastShare = 1e-20;
  double squares = 0;
  for (std::size_t row = 0; row < derivative.size(); ++row) {
    if (const double share = problem_.rows().weights[row]; share > 0)
      squares += derivative[row] * (derivative[row] / share);
  }
  const double dispersion = squares / larger(linalg::sum(curvature), kLeastShare * problem_.targets().null_curvature);
  return larger(dispersion, larger(kLeastShare * problem_.targets().null_value, kTinyValue)) /
         larger(observations_ - freedom, kLeastLeftShare * observations_);
}

}  // namespace sparsefit
