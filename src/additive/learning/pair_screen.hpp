#pragma once

#include <set>

#include "additive/learning/sampling.hpp"
#include "additive/shapes/placed_axis.hpp"
#include "linalg/symmetric_matrix.hpp"

namespace sparsefit {

/// Tests all pairs of some axes against a fit's residuals. A few slow functions stand for each axis, so that one
/// product of dense matrices gives the scores of all pairs.
class PairScreen {
 public:
  /// Where the axes are many, those of the more important columns get more functions.
  PairScreen(std::span<const std::shared_ptr<const PlacedAxis>> axes, std::span<const double> importance_by_column,
             ConstSpan weights);

  struct Choice {
    Shape pair;
    double penalty;  ///< at which it has the most evidence
  };
  /// Up to so many pairs that it has not given before, whose evidence is beyond chance, and which are not much alike.
  std::vector<Choice> choose(const Problem& problem, ConstSpan derivative, ConstSpan curvature, double noise,
                             std::size_t most);

 private:
  struct Probe {
    std::shared_ptr<const PlacedAxis> axis;
    Basis functions;  ///< orthogonal on the training rows
    std::size_t first;
  };
  struct Candidate {
    std::size_t a, b;
    double evidence, penalty;
  };

  /// Σ weight · f fᵀ over the functions of all probes, or over their squares.
  [[nodiscard]] SymmetricMatrix sum_products(ConstSpan weights, bool squared) const;
  [[nodiscard]] std::vector<Candidate> test_all(std::span<const SymmetricMatrix> scores,
                                                std::span<const SymmetricMatrix> variances, double noise) const;
  [[nodiscard]] double evidence_needed() const;
  /// From 0 for independent axes to 1 for equal ones.
  [[nodiscard]] double likeness(std::size_t a, std::size_t b);

  std::vector<Probe> probes_;
  std::size_t size_ = 0;
  Buffer<double> sampled_;  ///< per row, 1 if it is among those that are tested, and else 0
  std::set<std::pair<std::size_t, std::size_t>> given_;
  SymmetricMatrix covariances_;
};

}  // namespace sparsefit
