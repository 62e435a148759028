#pragma once

#include "model/model.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// The weighted means of the parts of a model's margins, over its training rows.
struct MarginMeans {
  /// Without a table, a mean goes with each weight, so only a model with at most so many has them.
  static constexpr std::size_t kMostWeights = 10'000;

  /// Terms × outputs for a table, and otherwise the model's features × outputs. Empty if they are not known.
  std::vector<double> parts;
  double offset = 0;

  /// From all rows. Collective.
  static MarginMeans of(Cluster& cluster, const Model& model, const Dataset& data);
  /// For a table's model that has kept none: from its columns' means and its levels' counts. That is exact for numbers
  /// and levels, if the rows had no weights.
  static MarginMeans guess(const Model& model);
};

}  // namespace sparsefit
