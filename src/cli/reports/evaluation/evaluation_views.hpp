#pragma once

#include <memory>

#include "api/prediction/prediction.hpp"
#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Gathers the rows that a model is scored on, for the charts of its report.
class EvaluationViews {
 public:
  virtual ~EvaluationViews() = default;
  virtual void add(const ScoredRow& row) = 0;
  /// Appends its own.
  virtual void draw(std::vector<Chart>& charts, std::vector<Table>& tables) = 0;
};

/// ROC, precision and recall, calibration and thresholds. Beyond two classes, the first twelve each against the rest.
std::unique_ptr<EvaluationViews> make_class_views(const Model& model);
/// Residuals, which for counts, amounts and shares are those of the deviance; and for a regression, the mean label
/// against the mean prediction.
std::unique_ptr<EvaluationViews> make_residual_views(const Model& model);
/// For a log link: the lift and the Lorenz curve, by exposure.
std::unique_ptr<EvaluationViews> make_lift_views(const Model& model);

}  // namespace sparsefit
