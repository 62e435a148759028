#pragma once

#include "additive/learning/split_hessian.hpp"

namespace sparsefit {

/// Newton's method under penalties that may change between its steps. It works on the problem's own weights, with
/// conjugate gradients that a split Hessian preconditions.
class PenalisedNewton {
 public:
  /// Starts from these weights or, without any, from the null model. Its solves end early once `is_due`.
  PenalisedNewton(const Problem& problem, const ShapeBlock& block, Buffer<double> weights,
                  std::function<bool()> is_due);

  /// When a solve may stop: its residual's square has fallen to this share, or the gain that is left is this small.
  struct Accuracy {
    double share, gain;
  };
  /// Returns what the model predicted that it would gain.
  double step(std::span<const Part> parts, const Accuracy& accuracy);

  /// Sets each part's degrees of freedom at the last step's penalties.
  void measure_freedom(std::span<Part> parts);
  /// About the duality gap at those penalties.
  [[nodiscard]] double gap() const;
  [[nodiscard]] double value() const;
  [[nodiscard]] std::shared_ptr<const Covariance> covariance(double noise) { return hessian_.covariance(noise); }

  [[nodiscard]] ConstSpan weights() const { return weights_; }
  [[nodiscard]] ConstSpan derivative() const { return derivative_; }
  [[nodiscard]] ConstSpan curvature() const { return problem_.outputs() > 1 ? derivative_ : curvature_; }

 private:
  [[nodiscard]] Interval limits(std::size_t i) const;
  [[nodiscard]] Buffer<double> gradient() const;
  void differentiate();
  /// out = H · direction. It leaves X · direction in change_.
  void multiply(ConstSpan direction, Span out);
  /// Adds H⁻¹ · residual to the solution, and what that adds to the margins to any `moved`.
  void solve(Buffer<double> residual, const Accuracy& accuracy, Span solution, Span moved);
  void find_limited_step(ConstSpan slopes, const Accuracy& accuracy, Span direction, Span moved);
  void move_along(ConstSpan direction, ConstSpan moved, double slope);
  /// Outside the core the diagonal overstates the freedom of correlated columns. This measures by how much.
  void correct_by_probe(std::span<Part> parts);

  const Problem& problem_;
  std::function<bool()> is_due_;
  std::unique_ptr<Backend> backend_;
  SplitHessian hessian_;
  Buffer<double> weights_, loss_gradient_, penalties_, probe_solution_;
  Buffer<std::uint8_t> held_;
  Buffer<double> margins_, derivative_, curvature_, change_, scratch_;
  double loss_ = 0;
  double drift_ = INFINITY;  ///< how far the margins have moved since the Hessian was summed
};

}  // namespace sparsefit
