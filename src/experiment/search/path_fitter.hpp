#pragma once

#include "analysis/scoring/metrics.hpp"
#include "experiment/training/training_data.hpp"
#include "fit/fitter/single_trainer.hpp"

namespace sparsefit {

/// Fits one set of rows at one penalty after another, each from the last.
class PathFitter {
 public:
  /// The trainers of all calls must be for the same rows. `settings` has the penalty, whose searched value is `value`.
  Status fit_next(const Trainer& trainer, const TrainingData& data, Settings settings, double value);

  // Of the last fit.
  [[nodiscard]] Metrics score(const Trainer& trainer, const Dataset& data, std::span<const std::uint8_t> rows) const;
  /// The penalised ones that differ from the prior's; or, with a fit per label, all.
  [[nodiscard]] std::size_t nonzero_weights(const Trainer& trainer) const;
  [[nodiscard]] const Model& model(const Trainer& trainer);

  /// Frees what the next fit does not need; and its start too, if that takes more than so many bytes.
  void rest(std::uint64_t most_bytes);

 private:
  FitResult result_;  ///< where its margins tell the scores, which saves making a model
  std::optional<Model> model_;
  double previous_value_ = 1;
};

}  // namespace sparsefit
