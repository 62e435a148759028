#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "runtime/buffer.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

struct Covariance;
struct Encoding;

/// How a model's outputs make a prediction.
enum class Scheme : std::uint8_t {
  single,            ///< one fit: regression, two classes or softmax
  one_against_rest,  ///< a fit per class, of which the best wins
  multilabel,        ///< a fit per label, each of which decides alone
};

constexpr std::string_view name_of(Scheme scheme) {
  return std::array{"single", "ovr", "multilabel"}.at(static_cast<std::size_t>(scheme));
}

/// The non-zero weights of one output.
struct SparseWeights {
  Buffer<std::uint32_t> positions;  ///< in Model::features, ascending
  Buffer<double> values;
};

/// The rows of a table at these positions; zeros for a position beyond it.
Buffer<double> gather_rows(const Buffer<double>& table, std::size_t width, std::span<const std::uint32_t> positions);

/// A trained model in the user's terms: feature ids and labels as the data wrote them.
struct Model {
  Loss loss;
  std::vector<std::string> classes;  ///< ascending; empty for regression
  std::size_t positive_class = 1;    ///< of two classes, the one that a positive margin predicts
  std::vector<double> intercept;     ///< one per output
  Buffer<std::uint64_t> features;    ///< ascending
  Buffer<double> weights;            ///< features × outputs, for Scheme::single
  IdRange trained_ids;               ///< of the training data; for a file that does not say, of `features`
  std::string training = "{}";       ///< a JSON object that says how the model was made
  Scheme scheme = Scheme::single;
  std::vector<SparseWeights> sparse_weights;  ///< per output, for the other schemes
  bool has_offsets = false;                   ///< it was trained with offsets, so it needs them to predict
  Buffer<double> null_weights;  ///< per feature, those of the null model that d2 compares with; empty if all are 0

  std::shared_ptr<const Encoding> encoding;  ///< of the table that it was trained on, if any
  std::string name = "the model";            ///< for messages: the file that it was read from

  std::shared_ptr<const Covariance> covariance = {};  ///< of the weights, if it was kept

  [[nodiscard]] Model copy() const;
  [[nodiscard]] std::size_t outputs() const { return intercept.size(); }
  [[nodiscard]] bool is_classifier() const { return !classes.empty(); }
  [[nodiscard]] bool has_two_classes() const { return scheme == Scheme::single && classes.size() == 2; }
  [[nodiscard]] std::size_t nonzero_weights() const;
  /// 0 for a feature that the model lacks.
  [[nodiscard]] double weight(std::uint64_t id, std::size_t output = 0) const;

  /// Calls visit(position in `features`, output, weight) for each weight that is not zero.
  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    for (std::size_t position = 0, at = 0; at < weights.size(); ++position) {
      for (std::size_t k = 0; k < outputs(); ++k, ++at) {
        if (weights[at] != 0) visit(position, k, weights[at]);
      }
    }
    for (std::size_t k = 0; k < sparse_weights.size(); ++k) {
      const auto& [positions, values] = sparse_weights[k];
      for (std::size_t at = 0; at < values.size(); ++at) visit(std::size_t{positions[at]}, k, values[at]);
    }
  }

  /// The margin above which --threshold predicts the positive class or a label. Throws UsageError if it cannot.
  [[nodiscard]] double margin_at(double threshold) const;

  /// The weights of a single fit as columns × outputs for other data. Features that the model lacks get 0.
  [[nodiscard]] Buffer<double> weights_for(const FeatureSet& columns) const {
    return gather_rows(weights, outputs(), positions_for(columns));
  }
  /// Per column of other data, its position in `features`, or their number.
  [[nodiscard]] Buffer<std::uint32_t> positions_for(const FeatureSet& columns) const;
  /// A row per column with these positions, whose indices are the outputs.
  [[nodiscard]] SparseMatrix weights_by_column(std::span<const std::uint32_t> positions) const;
  /// The same with a row per id of a range.
  [[nodiscard]] SparseMatrix weights_by_id(IdRange ids) const;
  /// Replaces rows × outputs margins by what they predict. Probabilities of classes add up to 1.
  void predict_in_place(std::span<double> margins) const;
};

}  // namespace sparsefit
