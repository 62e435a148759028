#include "cli/reports/run_views.hpp"

#include <fmt/format.h>

#include "api/labels/loss_choice.hpp"
#include "base/text.hpp"
#include "cli/reports/training_report.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

std::string name_of_run(const Json& report) {
  if (report.contains("name")) return report["name"];
  const auto solver = report["solver"].get<std::string>();
  return report.contains("config") && report["config"]["solver"] == "auto" ? fmt::format("auto ({})", solver) : solver;
}

std::string describe_gap(const FitSummary& fit) {
  if (fit.gap >= 1) {
    return fit.is_exact ? "none to speak of: the fit is exact, and the objective is zero but for rounding"
                        : "unknown: the model is not near enough to the optimum to bound it";
  }
  if (fit.is_exact) return fmt::format("{:.2g} (the fit is exact: the objective is zero but for rounding)", fit.gap);
  return fmt::format("{:.2g} ({})", fit.gap, fit.certified ? "certified" : "estimated");
}

std::string describe_leading_terms(const Training& training) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> terms;
  for (const std::size_t term : training.effects.ranking()) {
    if (terms.size() == kMostShown) break;
    terms.push_back(
        fmt::format("{} (±{:.2g})", Term(*training.model.encoding, term).title(), training.effects.importance[term]));
  }
  return listed(terms);
}

}  // namespace

std::string training_summary(const TrainingData& data, const Training& training) {
  const FitSummary& fit = training;
  Table rows{
      {"status", std::string(name_of(fit.status))},
      {"loss", describe_loss(training.model.loss, data.train)},
      {"solver",
       fmt::format("{} on {}, {}, {:.3g} s", fit.solver, fit.device,
                   counted(static_cast<std::uint64_t>(fit.iterations), fit.solver == "adam" ? "epoch" : "iteration"),
                   training.seconds)},
      {"objective", fmt::format("{:.10g}", fit.objective)},
      {"gap", describe_gap(fit)},
      {"weights", counted(training.model.nonzero_weights(), "non-zero")},
  };
  if (const std::string left_out = describe_left_out(data.left_out); !left_out.empty())
    rows.push_back({"left out", left_out});
  if (const std::string terms = describe_leading_terms(training); !terms.empty())
    rows.push_back({"matters most", terms});
  if (training.validation) {
    for (const auto& row : field_rows(metrics_to_json(*training.validation))) {
      if (row[1] != "-") rows.push_back({"validation " + row[0], row[1]});
    }
  }
  return format_table(rows);
}

std::size_t count_with_status(const Json& reports, const char* status) {
  return static_cast<std::size_t>(
      std::count_if(reports.begin(), reports.end(), [&](const Json& report) { return report["status"] == status; }));
}

Table runs_table(const Json& reports, const std::set<std::string>& metrics) {
  Table table{{"run", "status", "seconds", "passes", "objective", "gap", "non-zero weights"}};
  for (const std::string& name : metrics) table[0].push_back("validation " + name);
  const std::size_t columns = table[0].size();
  for (const Json& report : reports) {
    auto& row = table.emplace_back(std::vector{name_of_run(report), report["status"].get<std::string>()});
    if (report.contains("error")) {
      row.resize(columns, "-");
      row.push_back(report["error"]);
      table[0].resize(columns + 1, "reason");
    }
    if (!report.contains("objective")) continue;
    const auto number = [&](const char* key) { return report[key].get<double>(); };
    row.insert(row.end(), {fmt::format("{:.3g}", report["seconds"]["fit"].get<double>()),
                           fmt::format("{:.0f}", number("passes")), fmt::format("{:.9g}", number("objective")),
                           number("gap") >= 1 ? (report["status"] == "converged" ? "exact" : "unknown")
                                              : fmt::format("{:.1e}{}", number("gap"),
                                                            report["certified"] == true ? "" : " (estimate)"),
                           format_value(report["nonzero_weights"])});
    for (const std::string& name : metrics)
      row.push_back(format_value(report["validation"].contains(name) ? report["validation"][name] : Json()));
  }
  return table;
}

std::vector<Chart> convergence_charts(const Json& reports) {
  Chart gaps{"Gap against time", {"seconds", true}, {"(F − F*) / F", true}};
  Chart objectives{"Objective against time", {"seconds", true}, {"F", false}};
  for (const Json& report : reports) {
    if (!report.contains("history")) continue;
    gaps.series.push_back({name_of_run(report), {}});
    objectives.series.push_back(gaps.series.back());
    const Json& history = report["history"];
    // Early entries all, later ones 2% apart, which is even on a log axis.
    for (std::size_t index = 0, next = 0; index < history.size(); ++index) {
      if (index < next && index + 1 < history.size()) continue;
      next = index + 1 + index / 50;
      const Json& entry = history[index];
      objectives.series.back().points.push_back({entry["seconds"].get<double>(), entry["objective"].get<double>()});
      if (entry.contains("gap"))
        gaps.series.back().points.push_back(
            {entry["seconds"].get<double>(), std::max(entry["gap"].get<double>(), 1e-16)});
    }
  }
  return {gaps, objectives};
}

}  // namespace sparsefit
