#include "cli/reports/evaluation/breakdown.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/table/column_names.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {

Breakdown::Breakdown(const Model& model, const std::vector<std::string>& names, DataOptions& options) {
  if (names.empty()) return;
  const LossTraits loss = traits_of(model.loss);
  if (model.is_classifier() && !(model.has_two_classes() && loss.gives_probabilities))
    throw UsageError(
        "--by needs one expected value per row: a regression, or the logistic loss with two classes. Leave it out, or "
        "use --per-class.");
  unit_ = loss.has_log_link && model.has_offsets ? "exposure" : "weight";
  std::vector<std::string> known;
  for (const Column& column : model.encoding->columns) known.push_back(column.name);
  options.table.keep = ColumnNames(known).rejoin(names);
  options.verbatim = true;
  for (const std::string& name : options.table.keep) columns_.emplace_back(*model.encoding, name);
}

void Breakdown::add(const ScoredRow& row) {
  std::string_view cells = row.kept;
  for (ColumnExperience& column : columns_) column.add(take_csv_cell(cells), row.experience);
}

Json Breakdown::to_json() const {
  Json all = Json::array();
  for (const ColumnExperience& column : columns_) {
    for (const auto& [name, rows, sums, has_order] : column.bands()) {
      all.push_back({{"column", column.name()},
                     {"level", name},
                     {"rows", rows},
                     {unit_, sums.exposure},
                     {"actual", sums.actual},
                     {"expected", sums.expected},
                     {"ratio", sums.expected != 0 ? Json(sums.actual / sums.expected) : Json()}});
    }
  }
  return all;
}

void Breakdown::draw(std::vector<Chart>& charts, std::vector<Table>& tables) const {
  for (const ColumnExperience& column : columns_) {
    Chart chart{"Actual and expected by " + column.name(),
                {fmt::format("{}, with its {} as bars", column.name(), unit_)},
                {"target per " + unit_},
                {{"actual", {}}, {"expected", {}}}};
    for (const auto& [name, rows, sums, has_order] : column.bands()) {
      chart.joins_places = chart.joins_places || has_order;
      const auto place = static_cast<double>(chart.x.places.size());
      chart.x.places.push_back(name);
      chart.spread.push_back({place, sums.exposure});
      chart.series[0].points.push_back({place, sums.actual / sums.exposure});
      chart.series[1].points.push_back({place, sums.expected / sums.exposure});
    }
    // Dots that no line joins stand side by side, so that neither hides the other.
    constexpr double kAside = 0.12;
    for (std::size_t at = 0; at < chart.x.places.size() && !chart.joins_places; ++at) {
      chart.series[0].points[at].x -= kAside;
      chart.series[1].points[at].x += kAside;
    }
    charts.push_back(chart);
  }
  if (!columns_.empty()) tables.push_back(list_table(to_json()));
}

}  // namespace sparsefit
