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

  [[nodiscard]] Metrics score(const Model& model) const;

 private:
  const Dataset& data_;
  Buffer<double> targets_;
};

}  // namespace sparsefit
