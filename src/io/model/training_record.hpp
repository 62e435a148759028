#pragma once

#include "model/effects.hpp"
#include "model/fit_summary.hpp"
#include "model/margin_means.hpp"

// Model::training, the part of a model file that says how the model was made.
namespace sparsefit {

/// `options` is a JSON object, whose fields are added.
std::string describe_training(const Fit& fit, std::string_view options, const TermEffects& effects = {},
                              std::optional<std::uint64_t> rows = {});

/// Adds them to the model's record.
void record_means(const MarginMeans& means, Model& model);

/// None for a model without them.
TermEffects effects_in(const Model& model);
MarginMeans means_in(const Model& model);
std::vector<LearntPenalty> penalties_in(const Model& model);

}  // namespace sparsefit
