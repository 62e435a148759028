#pragma once

#include <optional>

#include "analysis/search/cross_validation.hpp"
#include "config/settings.hpp"
#include "data/dataset.hpp"
#include "io/rows/row_stream.hpp"
#include "model/model.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

ReadOptions read_options(const Settings& settings);

/// What the settings name, read once.
struct TrainingData {
  Dataset train;
  std::optional<Dataset> validation;
  /// With --holdout, the validation data is the training matrix: it has these rows, whose weight in `train` is 0.
  Buffer<std::uint8_t> held_out;
  std::shared_ptr<const Encoding> encoding;  ///< null unless the data is a table
  LeftOut left_out;
  FeatureRules rules;
  double read_seconds = 0;

  [[nodiscard]] std::uint64_t fitted_rows() const {
    return train.total_rows - static_cast<std::uint64_t>(std::ranges::count(held_out, 1));
  }

  [[nodiscard]] Validation judge() const { return {validation ? &*validation : nullptr, held_out}; }
  /// The settings must name the same files as those that this was read with.
  [[nodiscard]] FitOptions options(const Settings& settings) const;
};

/// Reads the data, and settles the settings by it. With `keeps_spellings`, it can also serve other settings that take
/// its labels for classes.
TrainingData read_training_data(const Context& context, Settings& settings, bool keeps_spellings = false);

/// Fills in what the settings leave to the data and to the prior, above all the loss, and checks the result.
/// Collective.
void settle(Cluster& cluster, const TrainingData& data, Settings& settings);

/// Checks that the files can obey the options, and learns how to read them. The prior may be null.
TableReading plan_reading(const std::vector<std::string>& paths, const Settings& settings, const ReadOptions& options,
                          const Model* prior, Observer& observer);

}  // namespace sparsefit
