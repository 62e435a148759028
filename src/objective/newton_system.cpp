#include "objective/newton_system.hpp"

#include <cmath>

namespace sparsefit {
namespace {

constexpr std::size_t kMostDenseParameters = 2000;

/// The least eigenvalue that a scaled Hessian is assumed to have, apart from exact zeros.
constexpr double kLeastCurvature = 1e-16;

/// Conjugate gradients. The coordinates' scaling is the preconditioner.
class IterativeSystem final : public NewtonSystem {
 public:
  explicit IterativeSystem(Objective& objective)
      : objective_(objective),
        residual_(objective.parameter_vector()),
        direction_(objective.parameter_vector()),
        product_(objective.parameter_vector()),
        change_(objective.margin_vector()) {}

  [[nodiscard]] bool is_direct() const override { return false; }

  void prepare(ConstSpan derivative, ConstSpan free) override {
    derivative_ = derivative;
    free_ = free;
  }

  NewtonStep solve(ConstSpan gradient, const SolveGoal& goal, Span step) override {
    Backend& backend = objective_.backend();
    backend.assign(step, {});
    backend.assign(residual_, {{-1, gradient}});
    backend.copy(residual_, direction_);
    double size = backend.dot(residual_, residual_);
    const double enough = size * std::pow(larger(goal.relative_residual, 1e-15), 2);
    double decrement = 0;
    for (std::size_t products = 0; products < goal.most_products && size > enough; ++products) {
      if (decrement > goal.decrement || (size < goal.doubt && doubt() < goal.doubt)) break;
      if (products > 0 && goal.should_stop()) break;
      objective_.hessian_product(derivative_, direction_, change_, product_);
      if (!free_.empty()) backend.run(RestrictTo{{objective_.coordinates()}, free_.data(), product_.data()});
      std::array<double, 2> dots{};
      backend.dots(std::array{DotPair{direction_, product_}, DotPair{direction_, direction_}}, dots);
      if (!(dots[0] > kLeastCurvature * dots[1])) {
        if (products == 0) backend.copy(direction_, step);  // no curvature: downhill is all that is known
        break;
      }
      const double length = size / dots[0];
      decrement += length * size;
      backend.assign(step, {{1, step}, {length, direction_}});
      backend.assign(residual_, {{1, residual_}, {-length, product_}});
      const double previous = std::exchange(size, backend.dot(residual_, residual_));
      backend.assign(direction_, {{1, residual_}, {size / previous, direction_}});
    }
    return {decrement, doubt()};
  }

 private:
  double doubt() {
    return objective_.backend().run(ResidualDoubt{{objective_.coordinates()}, residual_.data(), kLeastCurvature})[0];
  }

  Objective& objective_;
  ConstSpan derivative_, free_;
  Vector residual_, direction_, product_, change_;
};

/// The cost of one pass, in multiplications; a row's loss counts as ten.
double pass_work(const Problem& problem) {
  return static_cast<double>((2 * problem.data().total_nonzeros + 10 * problem.data().total_rows) * problem.outputs());
}

}  // namespace

double dense_newton_passes(const Problem& problem) {
  if (problem.rows().parameter_count() > kMostDenseParameters) return INFINITY;
  const auto parameters = static_cast<double>(problem.rows().parameter_count());
  const auto rows = static_cast<double>(problem.data().total_rows);
  const double row_length =
      (static_cast<double>(problem.data().total_nonzeros) / rows + 1) * static_cast<double>(problem.outputs());
  return (rows * row_length * row_length / 2 + std::pow(parameters, 3) / 20) / pass_work(problem);
}

bool prefers_dense_newton(const Problem& problem) {
  // Conjugate gradients take tens of passes per step. A factorisation of a few milliseconds is always worth its safety.
  const double passes = dense_newton_passes(problem);
  return passes < 30 || passes * pass_work(problem) < 3e6;
}

std::unique_ptr<NewtonSystem> make_iterative_system(Objective& objective) {
  return std::make_unique<IterativeSystem>(objective);
}

std::unique_ptr<NewtonSystem> make_newton_system(Objective& objective) {
  return prefers_dense_newton(objective.problem()) ? make_dense_system(objective) : make_iterative_system(objective);
}

}  // namespace sparsefit
