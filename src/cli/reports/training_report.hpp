#pragma once

#include "api/training/training.hpp"
#include "config/json.hpp"
#include "config/settings.hpp"

namespace sparsefit {

Json metrics_to_json(const Metrics& metrics);
/// The report that `train --json` prints.
Json training_report(const TrainingData& data, const Settings& settings, const Training& training,
                     double write_seconds = 0);

/// Those with an effect, from the largest.
Json terms_to_json(const Encoding& encoding, const TermEffects& effects, std::span<const LearntPenalty> penalties);

}  // namespace sparsefit
