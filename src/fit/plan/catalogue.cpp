#include "fit/plan/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "runtime/cluster.hpp"
#include "solvers/adam/adam.hpp"

namespace sparsefit {
namespace {

std::unique_ptr<Solver> make_adam(const SolverContext& context) { return std::make_unique<Adam>(context); }

constexpr std::array kKinds{
    SolverKind{"gd", false, false, false, false, make_gradient_descent},
    SolverKind{"prox", true, false, false, false, make_proximal_gradient},
    SolverKind{"lbfgs", true, false, false, false, make_lbfgs},
    SolverKind{"adam", false, false, false, false, make_adam},
    SolverKind{"newton", false, false, false, false, make_newton},
    SolverKind{"cd", true, false, true, true, make_coordinate_descent},
    SolverKind{"dual-cd", false, true, true, false, make_dual_coordinate_descent},
};

}  // namespace

std::span<const SolverKind> solver_kinds() { return kKinds; }

const SolverKind& solver_kind(std::string_view name) {
  const auto* kind = std::ranges::find(kKinds, name, &SolverKind::name);
  if (kind == kKinds.end()) throw UsageError(fmt::format("there is no solver '{}'. Use --solver auto.", name));
  return *kind;
}

std::string why_unsuitable(const SolverKind& kind, const Options& options) {
  if (options.has_l1() && !kind.takes_l1) {
    return fmt::format("{} cannot handle an L1 penalty. Use --solver {}lbfgs or prox, or leave it to auto.", kind.name,
                       cluster().size() > 1 || options.device == "cuda" ? "" : "cd, ");
  }
  if (kind.needs_l2 && !options.has_l2()) {
    return fmt::format("{} needs an L2 penalty. Use --solver {}, or leave it to auto.", kind.name,
                       options.has_l1() ? "lbfgs" : "newton");
  }
  if (kind.cpu_only && cluster().size() > 1) {
    return fmt::format("{} cannot run across MPI ranks. Use --solver lbfgs, or leave it to auto.", kind.name);
  }
  if (kind.cpu_only && options.device == "cuda") {
    return fmt::format("{} runs only on the CPU. Use --solver lbfgs, or --device cpu.", kind.name);
  }
  return {};
}

}  // namespace sparsefit
