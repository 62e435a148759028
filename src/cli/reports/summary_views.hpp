#pragma once

#include "inference/summary/summary.hpp"
#include "model/model.hpp"

namespace sparsefit {

// Both show up to `top` coefficients of each term: those with the most rows, or else with the least p.
std::string summary_text(const Summary& summary, std::size_t top);
std::string summary_page(const Model& model, const Summary& summary, std::size_t top, std::string_view title);

/// A line for every coefficient, and then for every knot of a curve.
std::string summary_csv(const Summary& summary, bool verbatim);

}  // namespace sparsefit
