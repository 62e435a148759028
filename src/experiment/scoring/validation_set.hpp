#pragma once

#include "data/dataset.hpp"
#include "experiment/scoring/metrics.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Labelled data in memory, on which many models with the same classes are scored.
class ValidationSet {
 public:
  /// Refuses a label that `shape`, a model that needs no weights, does not know.
  ValidationSet(const Dataset& data, const Model& shape);

  /// Of all rows, or of those that are flagged.
  [[nodiscard]] Metrics score(const Model& model, std::span<const std::uint8_t> flags = {}) const;

 private:
  const Dataset& data_;
  std::vector<double> target_of_class_;  ///< per label of the data
};

}  // namespace sparsefit
