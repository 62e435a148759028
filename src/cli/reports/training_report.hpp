#pragma once

#include "api/training/training.hpp"
#include "config/json.hpp"
#include "config/settings.hpp"

namespace sparsefit {

Json metrics_to_json(const Metrics& metrics);
/// The report that `train --json` prints.
Json training_report(const TrainingData& data, const Settings& settings, const Training& training,
                     double write_seconds = 0);

}  // namespace sparsefit
