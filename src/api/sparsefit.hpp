#pragma once

#include <span>

#include "base/error.hpp"
#include "model/fit_summary.hpp"
#include "model/model.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

// The library's interface; docs/library.md describes it. These calls print nothing, never write to their input, and
// may run at once on several threads.

/// Rows in memory that the caller owns. Column j is feature id j.
struct Examples {
  SparseView x;
  std::span<const double> labels;        ///< the values to predict, or any numbers as classes
  std::span<const double> weights = {};  ///< empty when all are 1
  std::span<const double> offsets = {};  ///< added to the margins; empty when all are 0
};

/// Numerical outcomes are statuses. Throws InputError for bad data, and UsageError for bad options.
Fit fit(const Context& context, const Examples& examples, const FitOptions& options = {}, const Model* start = nullptr);

enum class Prediction : std::uint8_t {
  margin,    ///< x·w + b
  expected,  ///< the value; or the probability of the positive class, or of each of more than two
};

/// Fills `out` with rows × model.outputs() numbers. Features that the model lacks count as 0. A model that was trained
/// with offsets needs one per row.
void predict(const Context& context, const Model& model, const SparseView& x, std::span<double> out,
             Prediction kind = Prediction::expected, std::span<const double> offsets = {});

}  // namespace sparsefit
