#include "objective/systems/block_hessian.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

class BlockSystem final : public NewtonSystem {
 public:
  explicit BlockSystem(Objective& objective)
      : objective_(objective), at_(objective.coordinates()), hessian_(objective) {}

  void prepare(const HessianAt& where) override {
    objective_.note_system("exact block");
    features_.clear();
    for (std::uint32_t j = 0; j <= at_.features; ++j) {
      if (where.is_free(at_, j)) features_.push_back(j);
    }
    SymmetricMatrix block = hessian_.of_features(features_, where.curvature, Fidelity::exact);
    for (std::size_t at = 0; at < features_.size(); ++at) block[at][at] += where.own_curvature(at_, features_[at]);
    factor_.factor(block.size(), kRoundingRidge, [&](SymmetricMatrix& system) { block.copy_to(system); });
    objective_.count_passes(smaller(block_system_passes(objective_.problem(), features_.size()), kVast));
    objective_.check_time();
  }

  NewtonStep solve(ConstSpan gradient, const SolveGoal& /*goal*/, Span step) override {
    std::vector<double> part;
    part.reserve(features_.size());
    for (const std::uint32_t j : features_) part.push_back(-gradient[j]);
    factor_.solve(part.data());
    std::ranges::fill(step, 0);
    for (std::size_t at = 0; at < part.size(); ++at) step[features_[at]] = part[at];
    return {-dot(gradient.data(), step.data(), step.size())};
  }

 private:
  Objective& objective_;
  const CoordinateFacts& at_;
  BlockHessian hessian_;
  std::vector<std::uint32_t> features_;
  CholeskyFactor factor_;
};

}  // namespace

std::unique_ptr<NewtonSystem> make_block_system(Objective& objective) {
  return std::make_unique<BlockSystem>(objective);
}

}  // namespace sparsefit
