#pragma once

#include "cli/reports/chart.hpp"
#include "model/effect_tables.hpp"

namespace sparsefit {

/// The tables of the terms that matter most, in that order.
std::vector<EffectTable> leading_effects(const Model& model, const TermEffects& effects);

/// A chart per table: a curve over the spread of its data, a category's levels, or a pair. Errors become bands.
std::vector<Chart> effect_charts(const Model& model, const TermEffects& effects, std::span<const EffectTable> tables);

}  // namespace sparsefit
