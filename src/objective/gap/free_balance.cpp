#include "objective/gap/free_balance.hpp"

namespace sparsefit {
namespace {

/// One round suffices unless the domain cuts it short, or a weight at a limit is pushed inwards by it.
constexpr int kMostBalancingRounds = 4;
/// A block that costs more passes is left to conjugate gradients, which get so many products and this residual.
constexpr double kMostBlockPasses = 60;
constexpr std::size_t kMostProducts = 300;
constexpr double kResidual = 1e-5;
/// In the solvers' coordinates, a weight of √F₀ changes the loss by about F₀. An optimum is taken to lie within so
/// many.
constexpr double kFarthestOptimum = 4;

std::unique_ptr<NewtonSystem> make_system(Objective& objective) {
  const Problem& problem = objective.problem();
  const bool is_dense = objective.system().id == SystemId::dense;
  const bool takes_block =
      objective.system().has_exact_block && block_system_passes(problem, objective.free_features()) < kMostBlockPasses;
  // Only the dense system tells the rank, which matters if all features are free.
  if (is_dense && (!takes_block || objective.penalty().is_none())) return make_dense_system(objective);
  return takes_block ? make_block_system(objective) : make_iterative_system(objective);
}

}  // namespace

FreeBalance::FreeBalance(Objective& objective)
    : objective_(objective), free_(objective.parameter_vector()), pull_(objective.parameter_vector()) {
  if (objective.free_features() == 0) return;
  system_ = make_system(objective);
  step_ = objective.parameter_vector();
  mobility_ = objective.margin_vector();
  change_ = objective.margin_vector();
}

double FreeBalance::run(const Point& point, ConstSpan margins, double enough, Span dual, Span gradient) {
  Backend& backend = objective_.backend();
  const RowFacts rows = objective_.rows();
  const double size = larger(objective_.problem().targets().null_value, point.value());
  backend.assign(free_, {});
  for (int round = 0;; ++round) {
    const OperationSums sums = backend.run(
        Imbalance{{objective_.coordinates()}, point.parameters.data(), gradient.data(), free_.data(), pull_.data()});
    const double hidden = sums[Imbalance::moment] + kFarthestOptimum * std::sqrt(sums[Imbalance::half_square] * size);
    if (!system_ || round == kMostBalancingRounds || !(hidden > larger(enough, kValueRounding * size))) return hidden;
    if (rows.outputs > 1) {
      backend.copy(dual, mobility_);
    } else {
      backend.run(RowCurvature{{rows}, margins.data(), dual.data(), true, mobility_.data()});
    }
    system_->prepare({mobility_, free_});
    has_full_rank_ =
        system_->solve(pull_, {.relative_residual = kResidual, .most_products = kMostProducts}, step_).has_full_rank;
    objective_.margin_change(step_, change_);
    backend.run(ApplyCurvature{{rows}, mobility_.data(), change_.data(), rows.outputs, change_.data()});
    backend.run(MoveDual{{rows}, change_.data(), dual.data()});
    objective_.pull_back(dual, point.parameters, 0, gradient);
  }
}

}  // namespace sparsefit
