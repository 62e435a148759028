#pragma once

#include <optional>

#include "config/json.hpp"
#include "config/settings.hpp"
#include "experiment/metrics.hpp"
#include "io/row_stream.hpp"
#include "solvers/fit.hpp"

namespace sparsefit {

ReadOptions read_options(const Settings& settings);

/// What the settings name, read once.
struct TrainingData {
  Dataset train;
  std::optional<Dataset> validation;
  double read_seconds = 0;
};

TrainingData read_training_data(const Settings& settings, Observer& observer);

/// Every file that a run with these settings reads.
std::vector<std::string> input_paths(const Settings& settings);

/// Refuses a solver that cannot run with the settings, and warns of options that it ignores. Reads no data.
void check_solver(const Settings& settings, Observer& observer);

struct Training {
  FitResult fit;
  Model model;
  std::optional<Metrics> validation;
  double fit_seconds = 0;
  double write_seconds = 0;
  std::uint64_t bytes_exchanged = 0;
};

Training train_model(const TrainingData& data, const Settings& settings, Observer& observer);

Json metrics_to_json(const Metrics& metrics);
/// The report that `train --json` prints.
Json training_report(const TrainingData& data, const Settings& settings, const Training& training);

}  // namespace sparsefit
