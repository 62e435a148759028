#pragma once

#include "analysis/scoring/metrics.hpp"
#include "api/reading/data_options.hpp"
#include "model/model.hpp"
#include "runtime/context.hpp"

// A model on the rows of files, which stream through it. It reads a table by its own encoding.
namespace sparsefit {

enum class Prediction : std::uint8_t {
  margin,    ///< x·w + b
  expected,  ///< the value; or the probability of the positive class, or of each of more than two
};

/// Rows × model.outputs() numbers.
std::vector<double> predict(const Context& context, const Model& model, const std::vector<std::string>& paths,
                            const DataOptions& options = {}, Prediction kind = Prediction::expected);

struct EvaluationOptions {
  std::optional<double> threshold = {};  ///< the probability above which a label is predicted
  /// Sees each row that has a weight. Its targets are as Scorer takes them.
  std::function<void(std::span<const double> margins, std::span<const double> targets, double weight)> on_row = {};
};

Metrics evaluate(const Context& context, const Model& model, const std::vector<std::string>& paths,
                 const DataOptions& options = {}, const EvaluationOptions& extras = {});

}  // namespace sparsefit
