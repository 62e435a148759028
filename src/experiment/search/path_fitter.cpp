#include "experiment/search/path_fitter.hpp"

#include "analysis/scoring/scorer.hpp"
#include "analysis/scoring/validation_set.hpp"

namespace sparsefit {
namespace {

/// Far below the differences between neighbouring penalties, and much cheaper than the refit's default.
constexpr double kFoldTolerance = 1e-3;

/// Null if scoring needs a model.
const SingleTrainer* with_own_margins(const Trainer& trainer) {
  const Problem& problem = trainer.problem();
  const bool is_plain = problem.targets().prior.empty() && problem.rules().spared() == 0;
  return is_plain ? dynamic_cast<const SingleTrainer*>(&trainer) : nullptr;
}

}  // namespace

Status PathFitter::fit_next(const Trainer& trainer, const TrainingData& data, Settings settings, double value) {
  if (!settings.given.contains("tol")) settings.tol = kFoldTolerance;
  const double ratio = value / std::exchange(previous_value_, value);
  FitHooks hooks{.company = {.has_siblings = true, .penalty_jump = larger(ratio, 1 / ratio)}};
  if (const SingleTrainer* single = with_own_margins(trainer)) {
    model_.reset();
    result_.margins = {};
    result_ = single->solve(data.options(settings), hooks, result_.weights);
    return result_.status;
  }
  if (model_) hooks.start = &*model_;
  Fit fit = trainer.fit(data.options(settings), hooks);
  model_ = std::move(fit.model);
  return fit.status;
}

const Model& PathFitter::model(const Trainer& trainer) {
  return model_ ? *model_ : model_.emplace(trainer.problem().model_of(result_.weights));
}

Metrics PathFitter::score(const Trainer& trainer, const Dataset& data, std::span<const std::uint8_t> rows) const {
  if (model_) return ValidationSet(data, *model_, rows).score(*model_);
  const Targets& targets = trainer.problem().targets();
  const LossTraits loss = traits_of(targets.loss);
  Scorer scorer(trainer.shape());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] == 0) continue;
    // A row without a weight has the target 0, so its residual is its margin.
    const double* margins = result_.margins.data() + row * targets.outputs;
    const double unscaled = targets.shift + targets.scale * margins[0] + data.offset(row);
    scorer.add(loss.degree > 0 ? &unscaled : margins, loss.is_classifier() ? targets.values[row] : data.labels[row],
               data.weight(row), data.offset(row));
  }
  return scorer.finish(data.name);
}

std::size_t PathFitter::nonzero_weights(const Trainer& trainer) const {
  if (model_ && model_->scheme != Scheme::single) return model_->nonzero_weights();
  const Problem& problem = trainer.problem();
  const Buffer<double> of_model = model_ ? problem.weights_of(*model_) : Buffer<double>();
  const ConstSpan weights = model_ ? ConstSpan(of_model) : result_.weights;
  std::size_t count = 0;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    for (std::size_t k = 0; k < problem.outputs() && problem.rules().factor(j) > 0; ++k)
      count += weights[j * problem.outputs() + k] != 0 ? 1 : 0;
  }
  return count;
}

void PathFitter::rest(std::uint64_t most_bytes) {
  result_.margins = {};
  if (sizeof(double) * (model_ ? 2 * model_->nonzero_weights() : result_.weights.size()) <= most_bytes) return;
  result_ = {};
  model_.reset();
}

}  // namespace sparsefit
