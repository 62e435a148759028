#pragma once

#include "analysis/scoring/metrics.hpp"
#include "api/reading/training_data.hpp"
#include "model/effects.hpp"
#include "model/fit_summary.hpp"

namespace sparsefit {

/// Where a fit keeps its state. The caller knows the options that a state depends on.
struct CheckpointOptions {
  std::string path;
  bool resumes = false;
  std::string options;  ///< as they are stored
  /// The names of those that differ from some stored ones.
  std::function<std::vector<std::string>(const std::string& stored)> changed_since;
};

/// What goes with a fit of TrainingData, and does not change its optimum.
struct TrainingOptions {
  std::shared_ptr<const Model> start = {};
  std::string metric = {};    ///< by which Adam stops early; empty for the loss's own
  std::string record = "{}";  ///< a JSON object, whose fields join Model::training
  std::optional<CheckpointOptions> checkpoint = {};
  std::optional<bool> keeps_covariance = {};  ///< by default, a table's model does if that costs little
};

struct Training : Fit {
  std::optional<Metrics> validation;
  TermEffects effects;  ///< for a table
  double seconds = 0;
  std::size_t ranks = 1;
  std::uint64_t bytes_exchanged = 0;
};

/// Numerical outcomes are statuses. Collective.
Training fit(const Context& context, const TrainingData& data, const FitOptions& options = {},
             const TrainingOptions& extras = {});

}  // namespace sparsefit
