#include <numeric>

#include "objective/preconditioners/preconditioner.hpp"
#include "objective/preconditioners/staleness.hpp"
#include "objective/systems/block_hessian.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Covers the rounding of floats, which may leave dependent columns slightly negative curvature.
constexpr double kHotBlockRidge = 1e-6;

class BlockPreconditioner final : public Preconditioner {
 public:
  BlockPreconditioner(Objective& objective, std::size_t features)
      : objective_(objective),
        at_(objective.coordinates()),
        hessian_(objective),
        width_(features),
        order_(at_.features),
        blocks_(at_.outputs),
        inverse_(objective.parameter_vector()) {
    std::iota(order_.begin(), order_.end(), 0U);
    std::ranges::stable_sort(order_, std::greater<>(),
                             [&](std::uint32_t j) { return objective.problem().occurrences(j); });
  }

  void prepare(const HessianAt& where) override {
    objective_.note_system(undoes_dependencies() ? "block" : "partial block");
    const bool is_plain = where.free.empty() && where.damping.empty();
    where_ = where;
    if (is_plain && !staleness_.needs_renewal(where.curvature)) return;
    bool covers_all = true;
    for (std::size_t k = 0; k < at_.outputs; ++k) {
      auto& [features, factor] = blocks_[k];
      covers_all = choose_features(k, features) && covers_all;
      factor = {};
      SymmetricMatrix block = hessian_.of_features(features, hessian_.curvatures(where.curvature, k), Fidelity::rough);
      for (std::size_t at = 0; at < features.size(); ++at)
        block[at][at] += where.own_curvature(at_, features[at] * at_.outputs + k);
      factor = CholeskyFactor(block, kHotBlockRidge);
      objective_.check_time();
    }
    if (covers_all) {
      std::ranges::fill(inverse_, 1);
    } else {
      Vector scratch = objective_.margin_vector();
      objective_.inverse_diagonal(where.curvature, scratch, inverse_);
    }
    for (std::size_t i = 0; i < where.damping.size(); ++i)
      inverse_.data()[i] = 1 / (1 / inverse_.data()[i] + where.damping[i]);
  }

  [[nodiscard]] bool undoes_dependencies() const override { return width_ == at_.features; }

  double apply(ConstSpan residual, Span out) override {
    staleness_.count_use();
    return apply_by_class(at_, where_, residual, out, [&](Span values) { solve(values); });
  }

 private:
  struct Block {
    std::vector<std::uint32_t> features;
    CholeskyFactor factor;
  };

  /// False if some free feature was left out.
  bool choose_features(std::size_t k, std::vector<std::uint32_t>& features) const {
    const auto is_free = [&](std::size_t j) { return moves_freely(at_, where_, j * at_.outputs + k); };
    features.clear();
    std::ranges::copy_if(order_, std::back_inserter(features), is_free);
    const bool covers_all = features.size() <= width_;
    if (!covers_all) features.resize(width_);
    std::ranges::sort(features);
    if (is_free(at_.features)) features.push_back(static_cast<std::uint32_t>(at_.features));
    return covers_all;
  }

  void solve(Span values) {
    std::vector<std::vector<double>> parts(at_.outputs);
    parallel_tasks(at_.outputs, at_.outputs * width_ * width_, [&](std::size_t k) {
      for (const std::uint32_t j : blocks_[k].features) parts[k].push_back(values[j * at_.outputs + k]);
      blocks_[k].factor.solve(parts[k].data());
    });
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= inverse_.data()[i];
    for (std::size_t k = 0; k < at_.outputs; ++k) {
      for (std::size_t at = 0; at < parts[k].size(); ++at)
        values[blocks_[k].features[at] * at_.outputs + k] = parts[k][at];
    }
  }

  Objective& objective_;
  const CoordinateFacts& at_;
  BlockHessian hessian_;
  std::size_t width_;
  std::vector<std::uint32_t> order_;  ///< the commonest feature first
  std::vector<Block> blocks_;
  Vector inverse_;  ///< the diagonal's, for the weights outside the blocks
  HessianAt where_;
  Staleness staleness_{objective_};
};

}  // namespace

std::unique_ptr<Preconditioner> make_block_preconditioner(Objective& objective, std::size_t features) {
  return std::make_unique<BlockPreconditioner>(objective, features);
}

}  // namespace sparsefit
