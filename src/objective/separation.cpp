#include "objective/separation.hpp"

#include <fmt/format.h>

#include "core/cluster.hpp"
#include "core/text.hpp"

namespace sparsefit {

bool separates_classes(Objective& objective, const Point& point) {
  return objective.sum_rows(CountMistakes{{objective.rows()}, point.margins.data()})[0] == 0;
}

void warn_of_one_class_features(const Objective& objective, Observer& observer) {
  const TrainingRows& rows = objective.problem().rows();
  if (rows.loss == Loss::squared || !objective.penalty().is_none()) return;
  const Dataset& data = objective.problem().data();
  // Per column, the range of a code for (class, sign of the value).
  Buffer<double> lowest(data.matrix.columns, INFINITY);
  Buffer<double> highest(data.matrix.columns, -INFINITY);
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    if (rows.weights[row] == 0) continue;
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      const double code = rows.targets[row] + (value > 0 ? 0 : 0.5);
      lowest[column] = smaller(lowest[column], code);
      highest[column] = larger(highest[column], code);
    });
  }
  for (double& code : lowest) code = -code;
  cluster().maximise(lowest);
  cluster().maximise(highest);
  std::uint64_t count = 0;
  std::uint64_t example = 0;
  for (const std::uint32_t column : data.features.columns_by_id) {
    if (-lowest[column] == highest[column] && count++ == 0) example = data.features.ids[column];
  }
  if (count == 0) return;
  observer.warn(
      fmt::format("{}, such as feature {}, occurred in only one class. Without a penalty their weights have no "
                  "finite optimum and depend on --tol; add one, such as -C 100.",
                  counted(count, "feature"), example));
}

}  // namespace sparsefit
