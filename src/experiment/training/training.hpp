#pragma once

#include <optional>

#include "analysis/scoring/metrics.hpp"
#include "config/json.hpp"
#include "config/settings.hpp"
#include "experiment/training/training_data.hpp"
#include "fit/fitter/trainer.hpp"
#include "fit/plan/catalogue.hpp"
#include "io/stream/output_file.hpp"
#include "model/effects.hpp"

namespace sparsefit {

Demands demands_of(const Settings& settings, std::size_t ranks = 1);

/// Refuses a solver that cannot run with the settings, and warns of options that it ignores. Reads no data.
void check_solver(const Context& context, const Settings& settings);

/// Warns of the given options that none of these solvers uses.
void warn_of_ignored_options(const Settings& settings, std::span<const std::string> solvers, Observer& observer);

/// The text of Model::training.
std::string describe_training(const Settings& settings, const FitSummary& fit, IdRange ids,
                              const TermEffects& effects = {});

/// Those that it keeps there; none for a model without them.
TermEffects effects_in(const Model& model);

struct Training {
  FitSummary fit;
  Model model;
  TermEffects effects;  ///< for a table
  LeftOut left_out;
  std::string loss;  ///< in words
  std::optional<Metrics> validation;
  double fit_seconds = 0;
  double write_seconds = 0;
  std::size_t ranks = 1;
  std::uint64_t bytes_exchanged = 0;
};

/// The data must have settled the settings.
Training train_model(const Context& context, const TrainingData& data, const Settings& settings);

/// As save_model does. A fit that stopped short keeps the model that it replaces beside it, and says where.
void save_training(Training& training, OutputFile& file, const std::string& path, Observer& observer);

}  // namespace sparsefit
