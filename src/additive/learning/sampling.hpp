#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

/// How much evidence a problem's rows are. Whole weights, of which the least is 1, count repeated rows. Any others
/// say how precise a row is beside the rest, and their scale means nothing.
class Sampling {
 public:
  explicit Sampling(const Problem& problem);

  [[nodiscard]] bool has_counts() const { return has_counts_; }
  /// How many observations a row stands for.
  [[nodiscard]] double count(std::size_t row) const { return has_counts_ ? data_.weight(row) : 1; }
  [[nodiscard]] double observations() const { return observations_; }

  /// The variance of a gradient over its curvature, so that the objective over this is minus a log-likelihood. It is
  /// the dispersion over the observations, after a fit that has used so many degrees of freedom.
  [[nodiscard]] double noise(ConstSpan derivative, ConstSpan curvature, double freedom) const;

 private:
  const Problem& problem_;
  const Dataset& data_;
  bool has_counts_ = false;
  double observations_ = 0;
  double share_squares_ = 0;
};

}  // namespace sparsefit
