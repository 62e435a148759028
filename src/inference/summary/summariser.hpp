#pragma once

#include "inference/summary/summary.hpp"
#include "model/model.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// How a model says that its fit ended.
struct RecordedEnd {
  std::optional<double> objective;
  std::optional<std::uint64_t> rows;
  double gap = 0;
  bool is_converged = false;
};

struct SummaryRequest {
  std::optional<ErrorKind> errors = {};  ///< by default, by cluster if there are groups, and else the model's
  std::vector<std::string> bases = {};   ///< COLUMN=LEVEL
  double confidence = 0.95;
};

/// The rows have no curves or pairs, and the options pose the model's problem on them.
struct FittedRows {
  const Dataset& data;
  const FitOptions& options;
  std::uint64_t count;  ///< without those that were held out
  bool has_exposure_weights;
};

/// For a model of one fit.
Summary summarise_fit(const Context& context, const Model& model, const RecordedEnd& end, const FittedRows& rows,
                      const SummaryRequest& request);

}  // namespace sparsefit
