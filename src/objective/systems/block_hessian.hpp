#pragma once

#include <vector>

#include "linalg/symmetric_matrix.hpp"
#include "objective/objective.hpp"
#include "objective/systems/hessian_costs.hpp"

namespace sparsefit {

/// Blocks of the loss's Hessian in the solvers' coordinates, for rows in host memory. Short rows are added pair by
/// pair. Long ones go through dense products, on a sample if that saves much.
class BlockHessian {
 public:
  explicit BlockHessian(const Objective& objective) : objective_(objective), rows_(objective.problem().rows()) {}

  /// Σ curvature · x xᵀ over the rows of all ranks, for these ascending features. The last may be the intercept.
  SymmetricMatrix of_features(std::span<const std::uint32_t> features, ConstSpan curvatures, Fidelity fidelity);
  /// The same for parameters that are sorted by class and then by feature, for rows with this curvature. Several
  /// classes need all rows in one process.
  SymmetricMatrix of_parameters(std::span<const std::size_t> parameters, ConstSpan curvature, Fidelity fidelity);

  /// Exact, for short rows, and over scaled columns that are not centred.
  [[nodiscard]] SymmetricMatrix uncentred(std::span<const std::uint32_t> features, ConstSpan curvatures) const {
    SymmetricMatrix sum = by_pairs(features, curvatures, false);
    objective_.cluster().sum(sum.storage());
    return sum;
  }

  /// One class's entry of each row's diagonal.
  [[nodiscard]] Buffer<double> curvatures(ConstSpan curvature, std::size_t output) const;

  /// Of a block of so many features that have so many entries in all; see kSparseEntryCost.
  static double cost(const Problem& problem, double features, double entries, Fidelity fidelity);
  /// The same for the parameters of several classes.
  static double cost_of_classes(const Problem& problem, double parameters, Fidelity fidelity);

 private:
  struct Sampled {
    std::size_t row;
    double weight;
  };
  /// All rows with a weight, or about `wanted` of them, drawn in proportion to weight times squared norm and
  /// reweighted to match.
  std::vector<Sampled> sample(ConstSpan weights, double wanted);
  /// Adds Σ weight · y yᵀ, where `fill(row, y, root of the weight)` writes y.
  template <class T, class Fill>
  void add_rows(std::span<const Sampled> rows, SymmetricMatrix& sum, const Fill& fill) const;
  /// The row's probability of class k.
  [[nodiscard]] double chance(ConstSpan curvature, std::size_t row, std::size_t k) const;
  SymmetricMatrix by_all_classes(std::span<const std::size_t> parameters, ConstSpan curvature);
  SymmetricMatrix by_class_pairs(std::span<const std::size_t> parameters, ConstSpan curvature, Fidelity fidelity);
  [[nodiscard]] SymmetricMatrix by_pairs(std::span<const std::uint32_t> features, ConstSpan curvatures,
                                         bool is_centred) const;
  SymmetricMatrix of_sample(std::span<const std::uint32_t> features, std::span<const Sampled> rows,
                            Fidelity fidelity) const;

  const Objective& objective_;
  const TrainingRows& rows_;
  Buffer<double> norms_;  ///< per row, squared, in the solvers' coordinates
};

/// Per column, its place among the features; or their number if it is not among them.
Buffer<std::uint32_t> places_of(std::span<const std::uint32_t> features, std::size_t columns);

}  // namespace sparsefit
