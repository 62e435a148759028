#pragma once

#include <span>
#include <string>

#include "solvers/solver.hpp"

namespace sparsefit {

/// What a solver can do, and how to make it.
struct SolverKind {
  SolverId id;
  std::unique_ptr<Solver> (*make)(const SolverContext&);
  bool takes_corners = false;  ///< an L1 penalty and limits, under any loss
  bool takes_kinks = false;    ///< in the loss; and then corners under every piecewise loss
  bool needs_l2 = false;
  bool needs_row_step = false;  ///< of the loss
  bool needs_pieces = false;    ///< a piecewise loss
  bool cpu_only = false;        ///< it reads the matrix itself, so it needs the CPU and a single rank
  bool needs_memory = false;    ///< it cannot page
};

std::span<const SolverKind> solver_kinds();
const SolverKind& solver_kind(SolverId id);

/// What a fit asks of a solver, as far as that is known before the data is read.
struct Demands {
  explicit Demands(const FitOptions& options, std::size_t rank_count = 1)
      : loss(traits_of(options.loss)),
        penalty(options.penalty),
        has_limits(options.rules.has_limits()),
        is_on_gpu(options.device == Device::cuda),
        ranks(rank_count) {}

  LossTraits loss;
  PenaltyOptions penalty;
  bool has_limits;
  bool is_on_gpu;
  std::size_t ranks;
};

/// Why the solver cannot meet the demands, as a sentence without its point; empty if it can.
std::string why_unsuitable(const SolverKind& kind, const Demands& demands);

/// Throws UsageError if this solver, or with none every solver, is unsuitable. The message names some that are not.
void check_suitable(std::optional<SolverId> solver, const Demands& demands);

}  // namespace sparsefit
