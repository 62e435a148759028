#pragma once

#include "objective/gap/newton_gap.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {

/// Decides whether F − F* ≤ tol · min(F, F₀ − F), spending little on the question until the answer is probably yes.
class StoppingTest {
 public:
  StoppingTest(Objective& objective, double tolerance);

  /// F₀, if it is not the targets' null value.
  void set_null_value(double value);
  [[nodiscard]] double null_value() const { return null_value_; }
  /// The gap that is small enough at this objective value.
  [[nodiscard]] double target(double value) const;

  /// The gap, if the progress made it worth measuring. Measuring re-evaluates the point as it would be written.
  std::optional<Gap> after_step(Solver& solver, Point& point, const Progress& progress);
  /// The best gap that is affordable for a run that ends here. There is no solver if making it was cut short.
  Gap at_end(Solver* solver, Point& point);
  /// The gap of a point that came from elsewhere. With `tries_hard`, a Newton step follows if the plain gap is too
  /// wide.
  Gap of_point(Point& point, bool tries_hard);
  /// Moves the point to where its model would be read back.
  void evaluate_as_written(Point& point);

 private:
  bool newton_pays(const GapGuess& guess, double goal);
  Gap certify(Solver& solver, Point& point);
  Gap sharpen(Point& point, Gap plain, double target, std::size_t most_products);

  Objective& objective_;
  double tolerance_;
  double null_value_;
  double least_target_;
  DualityGap duality_;
  NewtonGap newton_;
  double last_guess_ = INFINITY;
  double guess_bias_ = 1;  ///< how far the last measured gap exceeded its guess
  int estimates_ = 0;
  double next_newton_at_ = 0;     ///< in passes
  double recent_gap_ = INFINITY;  ///< the guesses' lower envelope: L-BFGS's jump tenfold and back
  struct Sample {
    double passes, gap;
  };
  std::optional<Sample> first_flat_;  ///< when the gradient first looked small enough
};

}  // namespace sparsefit
