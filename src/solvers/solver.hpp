#pragma once

#include <memory>
#include <optional>

#include "objective/gap/duality_gap.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// What a solver is built from. `point` is evaluated at the start; the solver keeps its result there.
struct SolverContext {
  Objective& objective;
  Point& point;
  const FitOptions& options;
};

/// The outcome of one iteration.
struct Progress {
  std::optional<double> value = {};    ///< the objective, where the iteration computed it
  std::optional<GapGuess> guess = {};  ///< where the iteration computed a gradient
  bool stuck = false;                  ///< another iteration would change nothing
  bool slow = false;                   ///< another kind of solver would probably be faster from here
  bool gains_unseen = false;           ///< the solver gained in a way that neither the value nor the guess shows
};

/// A solver only takes steps. The driver owns stopping, clocks, signals and progress.
class Solver {
 public:
  explicit Solver(const SolverContext& context)
      : objective_(context.objective), backend_(context.objective.backend()), point_(context.point) {}
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// `target` is the gap at which the driver would stop.
  virtual Progress step(double target) = 0;
  /// Leaves the best weights or parameters so far in the point, for solvers that work elsewhere.
  virtual void settle() {}
  /// A better dual point than the model's own, if the solver has one.
  virtual DualSource dual_point() { return {}; }

 protected:
  /// The progress of a step that ends with the point evaluated and differentiated.
  Progress report(bool moved) { return {point_.value(), guess_gap(objective_, point_), !moved}; }

  Objective& objective_;
  Backend& backend_;
  Point& point_;
};

std::unique_ptr<Solver> make_gradient_descent(const SolverContext& context);
std::unique_ptr<Solver> make_proximal_gradient(const SolverContext& context);
std::unique_ptr<Solver> make_lbfgs(const SolverContext& context);
std::unique_ptr<Solver> make_adam(const SolverContext& context);
std::unique_ptr<Solver> make_newton(const SolverContext& context);
std::unique_ptr<Solver> make_coordinate_descent(const SolverContext& context);
std::unique_ptr<Solver> make_dual_coordinate_descent(const SolverContext& context);
std::unique_ptr<Solver> make_interior_point(const SolverContext& context);

}  // namespace sparsefit
