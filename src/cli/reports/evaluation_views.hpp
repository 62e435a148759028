#pragma once

#include <memory>

#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Gathers the rows that a model is scored on, for the charts of its report.
class EvaluationViews {
 public:
  virtual ~EvaluationViews() = default;
  /// `targets` has the row's value; or ±1 for one of two classes; or the indices of its class or labels.
  virtual void add(std::span<const double> margins, std::span<const double> targets, double weight) = 0;
  virtual void draw(std::vector<Chart>& charts, std::vector<Table>& tables) = 0;
};

/// ROC, precision and recall, calibration and thresholds. Beyond two classes, the first twelve each against the rest.
std::unique_ptr<EvaluationViews> make_class_views(const Model& model);
/// Residuals, and the mean label against the mean prediction.
std::unique_ptr<EvaluationViews> make_residual_views(const Model& model);

}  // namespace sparsefit
