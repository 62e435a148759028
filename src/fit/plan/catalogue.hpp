#pragma once

#include <span>
#include <string>
#include <string_view>

#include "solvers/solver.hpp"

namespace sparsefit {

/// What a solver can do, and how to make it.
struct SolverKind {
  std::string_view name;
  bool takes_l1;
  bool needs_l2;
  bool cpu_only;
  bool needs_memory;  ///< it cannot page
  std::unique_ptr<Solver> (*make)(const SolverContext&);
};

std::span<const SolverKind> solver_kinds();
const SolverKind& solver_kind(std::string_view name);

/// Why this solver cannot run with these options, naming one that can; empty if it can.
std::string why_unsuitable(const SolverKind& kind, const Options& options);

}  // namespace sparsefit
