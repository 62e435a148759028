#pragma once

#include "api/reading/data_options.hpp"
#include "io/table/left_out.hpp"
#include "model/model.hpp"
#include "runtime/context.hpp"
#include "spec/search_options.hpp"

namespace sparsefit {

/// Rows to learn from, with all that their side files say. Any number of fits and searches can share them.
struct TrainingData {
  Dataset train;
  std::optional<Dataset> validation;  ///< only on the first rank
  bool has_validation = false;        ///< on any rank
  /// After hold_out, the validation data is the training matrix: it has these rows, whose weight in `train` is 0.
  Buffer<std::uint8_t> held_out;
  std::shared_ptr<const Encoding> encoding;  ///< null unless the data is a table
  double exposure_power = 0;                 ///< see TableReading
  LeftOut left_out;
  FeatureRules rules;
  double read_seconds = 0;

  [[nodiscard]] std::uint64_t fitted_rows() const {
    return train.total_rows - static_cast<std::uint64_t>(std::ranges::count(held_out, 1));
  }

  /// Adds the rules that were read, and takes the classes that the options name in the table's spelling.
  [[nodiscard]] FitOptions complete(FitOptions options) const;
};

/// Reads tables, libsvm text or binary data. Collective.
TrainingData read_data(const Context& context, const std::vector<std::string>& paths, const DataOptions& options = {});

/// The same for the rows that a model was trained on, by its own encoding, and without its curves and pairs.
TrainingData read_data_for(const Context& context, const Model& model, const std::vector<std::string>& paths,
                           DataOptions options = {});

/// Makes this share of the rows the validation data, with its share of every class if the loss has classes.
void hold_out(const Context& context, TrainingData& data, double share, const Loss& loss,
              const SplitOptions& split = {});

}  // namespace sparsefit
