#pragma once

#include "experiment/training/training.hpp"

namespace sparsefit {

Json metrics_to_json(const Metrics& metrics);
/// The report that `train --json` prints.
Json training_report(const TrainingData& data, const Settings& settings, const Training& training);

/// Those with an effect, from the largest.
Json terms_to_json(const Encoding& encoding, const TermEffects& effects);

}  // namespace sparsefit
