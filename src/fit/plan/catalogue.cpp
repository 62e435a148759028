#include "fit/plan/catalogue.hpp"
#include "base/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

namespace sparsefit {
namespace {

constexpr std::array kKinds{
    SolverKind{.id = SolverId::gd, .make = make_gradient_descent},
    SolverKind{.id = SolverId::prox, .make = make_proximal_gradient, .takes_corners = true},
    SolverKind{.id = SolverId::lbfgs, .make = make_lbfgs, .takes_corners = true},
    SolverKind{.id = SolverId::adam, .make = make_adam},
    SolverKind{.id = SolverId::newton, .make = make_newton},
    SolverKind{.id = SolverId::cd,
               .make = make_coordinate_descent,
               .takes_corners = true,
               .cpu_only = true,
               .needs_memory = true},
    SolverKind{.id = SolverId::dual_cd,
               .make = make_dual_coordinate_descent,
               .takes_kinks = true,
               .needs_l2 = true,
               .needs_row_step = true,
               .cpu_only = true},
    SolverKind{.id = SolverId::interior,
               .make = make_interior_point,
               .takes_kinks = true,
               .needs_pieces = true,
               .cpu_only = true},
};
static_assert(kKinds.size() == kSolverNames.size(), "every solver needs an entry");

/// Up to three suitable solvers, as "a, b or c".
std::string name_suitable(const Demands& demands) {
  using enum SolverId;
  std::vector<std::string_view> names;
  for (const SolverId id : {newton, cd, lbfgs, prox, dual_cd, interior}) {
    if (names.size() < 3 && why_unsuitable(solver_kind(id), demands).empty()) names.push_back(name_of(id));
  }
  if (names.size() < 2) return names.empty() ? "" : std::string(names[0]);
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace

std::span<const SolverKind> solver_kinds() { return kKinds; }

const SolverKind& solver_kind(SolverId id) { return *std::ranges::find(kKinds, id, &SolverKind::id); }

std::string why_unsuitable(const SolverKind& kind, const Demands& demands) {
  const auto cause = [&](std::string_view text) { return fmt::format("{} {}", name_of(kind.id), text); };
  const LossTraits& loss = demands.loss;
  const bool takes_corners = kind.takes_corners || (kind.takes_kinks && loss.is_piecewise);
  if ((loss.has_kink && !kind.takes_kinks) || (kind.needs_row_step && !loss.has_row_step) ||
      (kind.needs_pieces && !loss.is_piecewise))
    return cause(fmt::format("cannot handle the {} loss", loss.name));
  if (demands.penalty.has_l1() && !takes_corners) return cause("cannot handle an L1 penalty");
  if (demands.has_limits && !takes_corners) return cause("cannot keep weights within limits");
  if (kind.needs_l2 && !demands.penalty.has_l2()) return cause("needs an L2 penalty");
  if (kind.cpu_only && demands.ranks > 1 && (!kind.needs_row_step || loss.is_piecewise))
    return cause("cannot run across MPI ranks");
  return kind.cpu_only && demands.is_on_gpu ? cause("runs only on the CPU") : "";
}

void check_suitable(std::optional<SolverId> solver, const Demands& demands) {
  const std::string others = name_suitable(demands);
  if (others.empty()) {
    throw UsageError(fmt::format("the {} loss runs only {}. {}, or use the smooth ‹loss› {}.", demands.loss.name,
                                 demands.ranks > 1 ? "in one process, not across MPI ranks" : "on the CPU",
                                 demands.ranks > 1 ? "Run sparsefit itself" : "Pass ‹device› cpu",
                                 demands.loss.is_classifier() ? "squared-hinge" : "huber"));
  }
  if (const std::string why = solver ? why_unsuitable(solver_kind(*solver), demands) : ""; !why.empty())
    throw UsageError(fmt::format("{}. Use ‹solver› {}, or leave it to auto.", why, others));
}

}  // namespace sparsefit
