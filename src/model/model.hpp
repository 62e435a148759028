#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "runtime/buffer.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

/// A trained model in the user's terms: feature ids and labels as the data wrote them.
struct Model {
  Loss loss;
  std::vector<std::string> classes;  ///< ascending; empty for regression
  std::size_t positive_class = 1;    ///< of two classes, the one that a positive margin predicts
  std::vector<double> intercept;     ///< one per output
  Buffer<std::uint64_t> features;    ///< ascending
  Buffer<double> weights;            ///< features × outputs
  IdRange trained_ids;               ///< of the training data; for a file that does not say, of `features`
  std::string training = "{}";       ///< a JSON object that says how the model was made

  [[nodiscard]] std::size_t outputs() const { return intercept.size(); }
  [[nodiscard]] bool is_classifier() const { return !classes.empty(); }
  [[nodiscard]] std::size_t nonzero_weights() const;

  /// The margin above which --threshold predicts the positive class. Throws UsageError unless there are two classes.
  [[nodiscard]] double margin_at(double threshold) const;

  /// The weights as columns × outputs for other data. Features that the model lacks get 0.
  [[nodiscard]] Buffer<double> weights_for(const FeatureSet& columns) const;
};

}  // namespace sparsefit
