#include "fit/plan/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sparsefit {
namespace {

constexpr std::array kKinds{
    SolverKind{.id = SolverId::gd, .make = make_gradient_descent},
    SolverKind{.id = SolverId::prox, .make = make_proximal_gradient, .takes_l1 = true, .takes_any_shape = true},
    SolverKind{.id = SolverId::lbfgs, .make = make_lbfgs, .takes_l1 = true},
    SolverKind{.id = SolverId::adam, .make = make_adam},
    SolverKind{.id = SolverId::newton, .make = make_newton},
    SolverKind{
        .id = SolverId::cd, .make = make_coordinate_descent, .takes_l1 = true, .cpu_only = true, .needs_memory = true},
    SolverKind{.id = SolverId::dual_cd,
               .make = make_dual_coordinate_descent,
               .needs_l2 = true,
               .needs_row_step = true,
               .cpu_only = true},
};
static_assert(kKinds.size() == kSolverNames.size(), "every solver needs an entry");

}  // namespace

std::span<const SolverKind> solver_kinds() { return kKinds; }

const SolverKind& solver_kind(SolverId id) { return *std::ranges::find(kKinds, id, &SolverKind::id); }

std::string why_unsuitable(const SolverKind& kind, const FitOptions& options, std::size_t ranks) {
  const auto refusal = [&](std::string_view cause, std::string_view others) {
    return fmt::format("{} {}. Use --solver {}, or leave it to auto.", name_of(kind.id), cause, others);
  };
  const PenaltyTraits shape = traits_of(options.penalty.shape);
  const LossTraits loss = traits_of(options.loss);
  const bool is_on_gpu = options.device == Device::cuda;
  if (!shape.is_absolute_value && !kind.takes_any_shape)
    return refusal(fmt::format("cannot handle the {} penalty", shape.name), "prox");
  if (options.penalty.has_l1() && !kind.takes_l1)
    return refusal("cannot handle an L1 penalty", ranks > 1 || is_on_gpu ? "lbfgs or prox" : "cd, lbfgs or prox");
  if (kind.needs_l2 && !options.penalty.has_l2()) return refusal("needs an L2 penalty", "newton");
  if (kind.needs_row_step && !loss.has_row_step)
    return refusal(fmt::format("cannot handle the {} loss", loss.name), "newton");
  if (kind.cpu_only && ranks > 1) return refusal("cannot run across MPI ranks", "lbfgs");
  if (kind.cpu_only && is_on_gpu)
    return fmt::format("{} runs only on the CPU. Use --solver lbfgs, or --device cpu.", name_of(kind.id));
  return {};
}

}  // namespace sparsefit
