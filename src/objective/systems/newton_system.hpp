#pragma once

#include <memory>

#include "objective/objective.hpp"
#include "objective/systems/system_costs.hpp"

namespace sparsefit {

/// The least eigenvalue that a scaled Hessian is assumed to have, apart from exact zeros.
constexpr double kLeastCurvature = 1e-16;

/// When an iterative solve may stop. A direct one takes it only as a hint of what is worth its cost.
struct SolveGoal {
  double relative_residual = 0;
  double doubt = 0;                  ///< enough once the doubt is this small
  double decrement = INFINITY;       ///< once the decrement is this large, a rough solve does:
  double rough_residual = INFINITY;  ///< one to this relative residual
  std::size_t most_products = 1000;  ///< by then, a fresh Hessian helps more
};

struct NewtonStep {
  double decrement = 0;        ///< gᵀH⁻¹g, twice the gain that the quadratic model predicts
  double doubt = 0;            ///< how much more the unsolved part may hide; measured only if the goal has a doubt
  bool has_full_rank = false;  ///< known only to a direct solve
};

/// Which Hessian a system or a preconditioner works with. The arrays must stay valid while it does.
struct HessianAt {
  ConstSpan curvature;     ///< of the rows; see RowCurvature
  ConstSpan free = {};     ///< if given, only the parameters where this is not zero may move
  ConstSpan damping = {};  ///< if given, added to the diagonal; only on the host, and not for the dense system

  [[nodiscard]] bool is_free(const CoordinateFacts& at, std::size_t i) const {
    return at.scale[i / at.outputs] > 0 && (free.empty() || free[i] != 0);
  }
  [[nodiscard]] double damping_of(std::size_t i) const { return damping.empty() ? 0 : damping[i]; }
  /// The part of the diagonal that is not the loss's.
  [[nodiscard]] double own_curvature(const CoordinateFacts& at, std::size_t i) const {
    return at.l2[i / at.outputs] + damping_of(i);
  }
};

/// Solves Hessian · step = −gradient in the solvers' coordinates.
class NewtonSystem {
 public:
  virtual ~NewtonSystem() = default;
  virtual void prepare(const HessianAt& hessian) = 0;
  /// Whether a solve stays short even with dependent columns and next to no penalty.
  [[nodiscard]] virtual bool undoes_dependencies() const { return true; }
  virtual NewtonStep solve(ConstSpan gradient, const SolveGoal& goal, Span step) = 0;
};

std::unique_ptr<NewtonSystem> make_dense_system(Objective& objective);
std::unique_ptr<NewtonSystem> make_iterative_system(Objective& objective);
/// Cholesky of the block of the free parameters. It needs one output, and all rows on this host.
std::unique_ptr<NewtonSystem> make_block_system(Objective& objective);

}  // namespace sparsefit
