#pragma once

#include "analysis/scoring/lorenz.hpp"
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

/// A row's amounts and its output's mean margin add up to its margin; see Explainer.
struct Explanation {
  std::vector<std::string> columns;  ///< of the table, or the features' ids; and any offset
  std::vector<double> mean_margins;  ///< per output
  std::vector<std::size_t> outputs;  ///< per row, the one that is explained
  std::vector<double> amounts;       ///< rows × columns
};

/// Explains this output of the model or, by default, the one with each row's largest margin.
Explanation explain(const Context& context, const Model& model, const std::vector<std::string>& paths,
                    const DataOptions& options = {}, std::optional<std::size_t> output = {});

struct ScoredRow {
  std::span<const double> margins;
  /// The row's value; or ±1 for one of two classes, or between for shares; or the indices of its class or labels.
  std::span<const double> targets;
  double weight;
  /// For one output. A class counts as 1 if it is the positive one. Without a log link, the exposure is the weight.
  Experience experience = {};
  std::string_view kept = {};  ///< the cells of TableOptions::keep as CSV, each followed by a comma
};

struct EvaluationOptions {
  std::optional<double> threshold = {};               ///< the probability above which a label is predicted
  std::function<void(const ScoredRow&)> on_row = {};  ///< sees each row that has a weight
};

Metrics evaluate(const Context& context, const Model& model, const std::vector<std::string>& paths,
                 const DataOptions& options = {}, const EvaluationOptions& extras = {});

}  // namespace sparsefit
