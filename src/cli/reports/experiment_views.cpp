#include "cli/reports/experiment_views.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/reports/run_views.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

/// An axis is logarithmic once its largest value is so many times its smallest.
constexpr double kLogSpan = 20;

bool is_ranked(const Json& report) { return report.contains("rank"); }

std::optional<Estimate> held_out_score(const Json& report, const std::string& metric) {
  if (is_ranked(report)) {
    const Json& folds = report["cross_validation"];
    if (folds["metric"] != metric) return std::nullopt;
    return Estimate{folds["mean"].get<double>(), folds["standard_error"].get<double>()};
  }
  const Json score = report.value(Json::json_pointer("/validation/" + metric), Json());
  return score.is_number() ? std::optional(Estimate{score.get<double>()}) : std::nullopt;
}

/// The first option that is a number in every run, and not the same in all; or nothing.
std::string numeric_key(const std::vector<PlannedRun>& runs) {
  for (const auto& option : runs[0].varied.items()) {
    const auto value_in = [&](const PlannedRun& run) { return run.varied.value(option.key(), Json()); };
    if (std::ranges::all_of(runs, &Json::is_number, value_in) &&
        std::ranges::count(runs, option.value(), value_in) < std::ssize(runs))
      return option.key();
  }
  return {};
}

}  // namespace

std::string summary_csv(const std::vector<PlannedRun>& runs, const Json& reports, bool verbatim) {
  std::vector<Json> rows;
  Json columns = Json::object();
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Json& report = reports[index];
    Json& row = rows.emplace_back(Json{{"name", runs[index].name}});
    row.update(runs[index].varied);
    for (const char* key : {"status", "loss", "solver", "objective", "gap", "certified", "iterations", "passes",
                            "nonzero_weights", "model", "error", "rank"}) {
      if (report.contains(key)) row[key] = report[key];
    }
    if (report.contains("seconds")) row["seconds"] = report["seconds"]["fit"];
    const Json scores = report.value("validation", Json());
    for (const auto& [key, value] : scores.items()) row["validation_" + key] = value;
    if (const Json folds = report.value("cross_validation", Json()); folds.is_object()) {
      row["cv_" + folds["metric"].get<std::string>()] = folds["mean"];
      row["cv_standard_error"] = folds["standard_error"];
    }
    columns.update(row);
  }
  std::vector<std::string> cells;
  for (const auto& column : columns.items()) cells.push_back(column.key());
  std::string text = csv_line(cells, verbatim);
  for (Json& row : rows) {
    cells.clear();
    for (const auto& column : columns.items()) {
      const Json& value = row[column.key()];
      cells.push_back(value.is_null() ? "" : (value.is_string() ? value.get<std::string>() : dump_json(value)));
    }
    text += csv_line(cells, verbatim);
  }
  return text;
}

Table experiment_table(const Json& reports, const std::set<std::string>& validation_metrics) {
  std::vector<Json> sorted = reports;
  std::ranges::stable_sort(sorted, {}, [](const Json& report) { return report.value("rank", SIZE_MAX); });
  Table table = runs_table(sorted, validation_metrics);
  if (!is_ranked(sorted[0])) return table;
  table[0].insert(table[0].begin() + 1, {"rank", "cross-validated", "standard error"});
  for (std::size_t at = 0; at < sorted.size(); ++at) {
    std::vector<std::string> cells(3, "-");
    if (is_ranked(sorted[at])) {
      const Json& folds = sorted[at]["cross_validation"];
      cells = {format_value(sorted[at]["rank"]), format_value(folds["metric"]) + ' ' + format_value(folds["mean"]),
               fmt::format("{:.2g}", folds["standard_error"].get<double>())};
    }
    table[at + 1].insert(table[at + 1].begin() + 1, cells.begin(), cells.end());
  }
  return table;
}

std::string best_run(const Json& reports, const std::string& metric) {
  const double sign = higher_is_better(metric) ? -1 : 1;
  const Json* best = nullptr;
  double best_score = 0;
  for (const Json& report : reports) {
    const auto score = held_out_score(report, metric);
    if (!score || (best != nullptr && sign * score->value >= sign * best_score)) continue;
    best = &report;
    best_score = score->value;
  }
  if (best == nullptr) return {};
  return fmt::format("The best {}{} is {:.6g}, of {}.", is_ranked(*best) ? "cross-validated " : "", metric, best_score,
                     printable((*best)["name"].get<std::string>()));
}

Chart metric_chart(const std::vector<PlannedRun>& runs, const Json& reports, const std::string& metric) {
  const std::string key = numeric_key(runs);
  const bool has_folds = std::any_of(reports.begin(), reports.end(), is_ranked);
  Chart chart{(has_folds ? "Cross-validated " : "Validation ") + metric, {key.empty() ? "run" : key}, {metric}};
  double lowest = INFINITY;
  double highest = 0;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto score = held_out_score(reports[index], metric);
    if (!score) continue;
    const PlannedRun& run = runs[index];
    std::string name = key.empty() ? run.name : "";
    for (const auto& option : run.varied.items()) {
      if (!key.empty() && option.key() != key)
        name += fmt::format("{}{}={}", name.empty() ? "" : " ", option.key(), format_value(option.value()));
    }
    if (name.empty()) name = has_folds ? "all held-out rows ± one standard error" : "the validation data";
    auto series = std::ranges::find(chart.series, name, &Series::name);
    if (series == chart.series.end()) series = chart.series.insert(series, {name, {}});
    const double x = key.empty() ? static_cast<double>(index + 1) : run.varied[key].get<double>();
    series->points.insert(std::ranges::upper_bound(series->points, x, {}, &Series::Point::x),
                          {x, score->value, score->standard_error});
    lowest = std::min(lowest, x);
    highest = std::max(highest, x);
  }
  chart.x.is_log = !key.empty() && lowest > 0 && highest >= kLogSpan * lowest;
  return chart;
}

}  // namespace sparsefit
