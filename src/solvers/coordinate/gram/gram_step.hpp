#pragma once

#include "objective/systems/block_hessian.hpp"
#include "solvers/coordinate/gram/dense_lasso.hpp"
#include "solvers/coordinate/model_search.hpp"

namespace sparsefit {

/// A proximal Newton step whose model is a dense Hessian over the working set. However dependent the columns are, it
/// reads the rows only once.
class GramStep {
 public:
  GramStep(Objective& objective, ModelSearch& search)
      : objective_(objective), search_(search), at_(objective.coordinates()), hessian_(objective) {}

  /// Of a step over these weights, in passes; infinite if they are too many.
  [[nodiscard]] double passes(std::span<const std::size_t> weights) const;
  /// Moves these weights, which are sorted by class, and the intercepts. Leaves the point evaluated; false if it stays.
  bool take(const Point& point, std::span<const std::size_t> weights);

 private:
  [[nodiscard]] Fidelity fidelity() const;
  [[nodiscard]] std::vector<std::size_t> with_intercepts(std::span<const std::size_t> weights) const;
  /// Whether the last model serves again for these parameters.
  [[nodiscard]] bool serves(std::span<const std::size_t> parameters) const;
  void make_model(const Point& point, std::vector<std::size_t> parameters);

  Objective& objective_;
  ModelSearch& search_;
  const CoordinateFacts& at_;
  BlockHessian hessian_;
  std::vector<std::size_t> parameters_;
  DenseLasso model_;
  Fidelity made_with_ = Fidelity::rough;
  double gain_before_ = INFINITY;  ///< of the step before the last one that this took
};

}  // namespace sparsefit
