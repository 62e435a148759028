#pragma once

#include <span>
#include <string>

#include "solvers/solver.hpp"

namespace sparsefit {

/// What a solver can do, and how to make it.
struct SolverKind {
  SolverId id;
  std::unique_ptr<Solver> (*make)(const SolverContext&);
  bool takes_l1 = false;
  bool takes_any_shape = false;  ///< of penalty, not just the absolute value
  bool needs_l2 = false;
  bool needs_row_step = false;  ///< of the loss
  bool cpu_only = false;        ///< it reads the matrix itself, so it needs the CPU and a single rank
  bool needs_memory = false;    ///< it cannot page
};

std::span<const SolverKind> solver_kinds();
const SolverKind& solver_kind(SolverId id);

/// Why this solver cannot run with these options on so many ranks, naming one that can; empty if it can.
std::string why_unsuitable(const SolverKind& kind, const FitOptions& options, std::size_t ranks);

}  // namespace sparsefit
