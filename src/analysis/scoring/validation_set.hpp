#pragma once

#include <functional>
#include "analysis/scoring/metrics.hpp"
#include "data/dataset.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Calls visit(row, margins, null margin), offsets included, for all rows or for those that are flagged.
void for_each_margin(const Model& model, const Dataset& data, std::span<const std::uint8_t> flags,
                     const std::function<void(std::size_t, const double*, double)>& visit);

/// Labelled data in memory, on which many models with the same classes are scored.
class ValidationSet {
 public:
  /// Refuses a label that `shape`, a model that needs no weights, does not know. Any flags say how often each row
  /// counts.
  ValidationSet(const Dataset& data, const Model& shape, std::span<const std::uint8_t> flags = {});

  /// Given the power of the exposure that is in the rows' weights, a log link also gets its Gini, which takes a sort.
  [[nodiscard]] Metrics score(const Model& model, std::optional<double> exposure_power = {}) const;

 private:
  const Dataset& data_;
  std::span<const std::uint8_t> flags_;
  std::vector<double> target_of_class_;  ///< per label of the data
};

}  // namespace sparsefit
