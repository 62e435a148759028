#pragma once

#include <span>
#include <vector>

#include "design/gram.hpp"
#include "objective/objective.hpp"
#include "objective/systems/hessian_costs.hpp"

namespace sparsefit {

/// Blocks of the loss's Hessian in the solvers' coordinates, over the rows of all ranks. Curvatures are in host memory.
/// A block comes from a sample of the rows if that saves much. Each call throws CutShort once the fit must end.
class BlockHessian {
 public:
  explicit BlockHessian(const Objective& objective)
      : BlockHessian(objective, objective.coordinates().scale, objective.coordinates().centre) {}
  /// With other coordinates, or those on the host. Without centres, the columns are only scaled.
  BlockHessian(const Objective& objective, const double* scale, const double* centre)
      : objective_(objective), rows_(objective.problem().rows()), scale_(scale), centre_(centre) {}

  /// Σ curvature · x xᵀ for these ascending features. The last may be the intercept.
  SymmetricMatrix of_features(std::span<const std::uint32_t> features, ConstSpan curvatures, Fidelity fidelity);
  /// The same for parameters that are sorted by class and then by feature, for rows with this curvature.
  SymmetricMatrix of_parameters(std::span<const std::size_t> parameters, ConstSpan curvature, Fidelity fidelity);
  /// Whether the objective keeps the block of these parameters, as it does for a quadratic loss.
  [[nodiscard]] bool is_kept(std::span<const std::size_t> parameters) const;
  /// One class's entry of each row's diagonal.
  [[nodiscard]] Buffer<double> curvatures(ConstSpan curvature, std::size_t output) const;

  /// Of a block of so many features that have so many entries in all; see kSparseEntryCost.
  static double cost(const Problem& problem, double features, double entries, Fidelity fidelity);
  /// The same for the parameters of several classes.
  static double cost_of_classes(const Problem& problem, double parameters, Fidelity fidelity);

 private:
  using ByClass = std::vector<std::vector<std::uint32_t>>;

  [[nodiscard]] std::vector<GramColumn> columns_of(std::span<const std::uint32_t> features) const;
  /// Over this rank's rows, or about so many of them.
  std::optional<SymmetricMatrix> of_rows(std::span<const std::uint32_t> features, ConstSpan weights, double wanted,
                                         Precision precision);
  [[nodiscard]] bool keeps_blocks() const;
  SymmetricMatrix of_kept(std::span<const std::uint32_t> features, double own_cost);
  [[nodiscard]] SymmetricMatrix over_ranks(std::optional<SymmetricMatrix> own) const;
  /// The row's probability of class k.
  [[nodiscard]] double chance(ConstSpan curvature, std::size_t row, std::size_t k) const;
  SymmetricMatrix by_all_classes(const ByClass& features, std::size_t size, ConstSpan curvature);
  std::optional<SymmetricMatrix> by_class_pairs(const ByClass& features, ConstSpan curvature, Fidelity fidelity);

  const Objective& objective_;
  const TrainingRows& rows_;
  const double* scale_;
  const double* centre_;
  Buffer<double> norms_;  ///< per row, squared, in the solvers' coordinates
};

}  // namespace sparsefit
