#pragma once

#include "analysis/scoring/column_experience.hpp"
#include "api/prediction/prediction.hpp"
#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"

namespace sparsefit {

/// The actual and the expected target by the columns of --by, which need not be the model's.
class Breakdown {
 public:
  /// Makes the options keep those columns' cells. Throws UsageError if the model expects no one number.
  Breakdown(const Model& model, const std::vector<std::string>& names, DataOptions& options);

  void add(const ScoredRow& row);
  /// A list with an object per column and level.
  [[nodiscard]] Json to_json() const;
  void draw(std::vector<Chart>& charts, std::vector<Table>& tables) const;

 private:
  std::vector<ColumnExperience> columns_;
  std::string unit_;  ///< of Experience::exposure
};

}  // namespace sparsefit
