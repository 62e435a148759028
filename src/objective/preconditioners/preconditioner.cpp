#include "objective/preconditioners/preconditioner.hpp"

#include <numeric>

#include "linalg/dense_kernels.hpp"

namespace sparsefit {
namespace {

std::unique_ptr<Preconditioner> make_by_class(Objective& objective) {
  const SystemChoice& choice = objective.system();
  if (auto fields = choice.may_have_fields ? make_field_preconditioner(objective) : nullptr) return fields;
  if (choice.id == SystemId::block) return make_block_preconditioner(objective, choice.block_features);
  return choice.id == SystemId::row_space ? make_row_space_preconditioner(objective)
                                          : make_diagonal_preconditioner(objective);
}

}  // namespace

std::unique_ptr<Preconditioner> make_preconditioner(Objective& objective) {
  if (objective.system().is_on_gpu)
    return objective.system().is_factored() ? make_host_preconditioner(objective)
                                            : make_diagonal_preconditioner(objective);
  auto by_class = make_by_class(objective);
  const bool may_join = objective.system().joins_classes && by_class->undoes_dependencies();
  return may_join ? make_joint_preconditioner(objective, std::move(by_class)) : std::move(by_class);
}

double apply_by_class(const CoordinateFacts& at, const HessianAt& hessian, ConstSpan residual, Span out,
                      const std::function<void(Span)>& solve_in_place) {
  const auto mean_of = [&](ConstSpan values, std::size_t j) {
    const ConstSpan own = values.subspan(j * at.outputs, at.outputs);
    return std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(at.outputs);
  };
  const auto shift = [&](std::size_t j, double amount) {
    for (double& value : out.subspan(j * at.outputs, at.outputs)) value += amount;
  };
  const bool shifts = at.outputs > 1 && hessian.free.empty();
  // With equal penalties on the classes, the common shift is an eigenvector, and is taken out of the rest.
  const bool is_apart = shifts && hessian.damping.empty();
  std::ranges::copy(residual, out.begin());
  for (std::size_t j = 0; j <= at.features && is_apart; ++j) shift(j, -mean_of(residual, j));
  solve_in_place(out);
  for (std::size_t j = 0; j <= at.features && shifts; ++j) {
    const double curvature = at.l2[j] + (is_apart ? 0 : mean_of(hessian.damping, j));
    shift(j, (curvature > kLeastCommonCurvature ? mean_of(residual, j) / curvature : 0) -
                 (is_apart ? mean_of(out, j) : 0));
  }
  return dot(residual.data(), out.data(), out.size());
}

}  // namespace sparsefit
