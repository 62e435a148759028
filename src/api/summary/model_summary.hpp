#pragma once

#include "api/reading/data_options.hpp"
#include "inference/summary/summariser.hpp"
#include "spec/search_options.hpp"

namespace sparsefit {

struct SummaryOptions : SummaryRequest {
  /// The model's penalty, rules and class weights. Its loss and classes come from the model itself.
  FitOptions fit = {};
  /// As the fit had them; see hold_out.
  std::optional<double> holdout = {};
  SplitOptions split = {};
};

/// A model's effects with their errors, from the rows that it was trained on. It reads a table by its own encoding, but
/// for DataOptions::table.group_column. On other rows, and wherever else a number would mislead, there is a reason.
Summary summarise(const Context& context, const Model& model, const std::vector<std::string>& paths,
                  const DataOptions& data = {}, const SummaryOptions& options = {});

/// The object that docs/reading.md describes, as text. Its notes name options by their keys, as messages do.
std::string summary_to_json(const Summary& summary, int indent = -1);

}  // namespace sparsefit
