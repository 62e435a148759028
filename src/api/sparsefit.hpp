#pragma once

#include <span>

#include "api/labels/loss_choice.hpp"
#include "api/prediction/prediction.hpp"
#include "api/reading/training_data.hpp"
#include "api/search/search.hpp"
#include "api/summary/model_summary.hpp"
#include "api/training/training.hpp"
#include "base/error.hpp"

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

/// Fills `out` with rows × model.outputs() numbers. Features that the model lacks count as 0. A model that was trained
/// with offsets needs one per row.
void predict(const Context& context, const Model& model, const SparseView& x, std::span<double> out,
             Prediction kind = Prediction::expected, std::span<const double> offsets = {});

/// Writes the file that the commands and Python read. An older one is replaced only once the new one is whole.
void save(const Model& model, const std::string& path);
Model load(const std::string& path);

/// Such as "town=Paris". Empty unless the model was trained on a table.
std::string name_of(const Model& model, std::uint64_t feature);

}  // namespace sparsefit
