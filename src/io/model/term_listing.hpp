#pragma once

#include "io/text/json.hpp"
#include "model/effects.hpp"
#include "model/fit_summary.hpp"

namespace sparsefit {

/// The terms with an effect, from the largest, as reports list them.
Json terms_to_json(const Encoding& encoding, const TermEffects& effects, std::span<const LearntPenalty> penalties);

}  // namespace sparsefit
