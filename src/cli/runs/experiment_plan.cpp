#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/runs/experiment.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "config/penalty_keys.hpp"

namespace sparsefit {
namespace {

void check_count(std::size_t runs, const std::string& origin) {
  if (runs > kMostRuns)
    throw UsageError(fmt::format("{}: more than the limit of {}. Shrink the grid.", origin, counted(kMostRuns, "run")));
}

std::vector<Json> expand_grid(const Json& grid, const std::string& origin) {
  if (!grid.is_object()) throw UsageError(origin + R"(: "grid" is not an object. Write it as {"C": [0.1, 1]}.)");
  std::vector<Json> points{Json::object()};
  for (const auto& [key, values] : grid.items()) {
    if (!values.is_array() || values.empty())
      throw UsageError(
          fmt::format("{}: the grid's {} is not a list of values. Write it as [a, b].", origin, quote(key)));
    check_count(points.size() * values.size(), origin);
    std::vector<Json> extended;
    for (const Json& point : points) {
      for (const Json& value : values) extended.emplace_back(point)[key] = value;
    }
    points = std::move(extended);
  }
  return points;
}

std::string file_stem(const std::string& name, std::set<std::string>& taken) {
  std::string stem = name.substr(0, 100);
  for (char& letter : stem) {
    const bool is_plain =
        std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '=' || letter == '.' || letter == '-';
    if (!is_plain || (&letter == stem.data() && (letter == '.' || letter == '-'))) letter = '_';
  }
  const auto folded = [](std::string text) {  // some file systems ignore case
    for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
    return text;
  };
  std::string unique = stem;
  for (int copy = 2; !taken.insert(folded(unique)).second; ++copy) unique = fmt::format("{}-{}", stem, copy);
  return unique;
}

/// The layers share one penalty where they spell it alike, so that a grid over C keeps the experiment's l1_ratio.
Json merge_layers(Json base, const Json& layer) {
  if (kPenaltyByStrength.is_in(layer)) kDirectPenalty.erase_from(base);
  if (kDirectPenalty.is_in(layer)) kPenaltyByStrength.erase_from(base);
  base.update(layer);
  return base;
}

PlannedRun plan_run(const std::string& path, const Json& base, Json own, const Json& point, const Context& silent) {
  PlannedRun run;
  run.name = own.value("name", "");
  own.erase("name");
  for (const auto& [key, value] : point.items()) {
    run.name += fmt::format("{}{}={}", run.name.empty() ? "" : " ", key,
                            value.is_string() ? value.get<std::string>() : dump_json(value));
  }
  if (run.name.empty()) run.name = "run";
  const std::string origin = fmt::format("{}, run {}", printable(path), quote(run.name));
  run.varied = merge_layers(point, own);
  for (const auto& [key, value] : point.items()) {
    if (own.contains(key) || !run.varied.contains(key))
      throw UsageError(fmt::format("{}: the run overrides the grid's {}. Set it in one place.", origin, quote(key)));
  }
  const Json config = merge_layers(base, run.varied);
  for (const char* key : {"output", "checkpoint"}) {
    if (config.contains(key))
      throw UsageError(fmt::format("{}: a run cannot have its own \"{}\". Remove it.", origin, key));
  }
  for (const char* key : {"folds", "fold_file"}) {
    if (run.varied.contains(key))
      throw UsageError(fmt::format("{}: all runs share their folds. Move \"{}\" to the top level.", origin, key));
  }
  apply_config(config, path, origin, run.settings);
  Settings shared;
  if (base.contains("seed")) apply_config({{"seed", base["seed"]}}, path, origin, shared);
  run.settings.split_seed = shared.fitting.seed;
  if (run.settings.data.empty()) throw UsageError(origin + R"(: no data was given. Add "data": ["train.svm"].)");
  if (std::ranges::count(files_read(run.settings), "-", &FileUse::path) > 0)
    throw UsageError(origin + ": an experiment cannot read standard input. Name a file.");
  try {
    check_settings(run.settings);
    check_solver(silent, run.settings);
  } catch (const UsageError& error) {
    run.obstacle = error.what();
  }
  return run;
}

}  // namespace

ExperimentPlan plan_experiment(const std::string& path) {
  const std::string origin = printable(path);
  Json base = read_json_object(path);
  const std::vector<Json> points = expand_grid(base.value("grid", Json::object()), origin);
  const Json named = base.value("runs", Json::array({Json::object()}));
  const auto is_named = [](const Json& run) {
    return run.is_object() && run.contains("name") && run["name"].is_string() &&
           !run["name"].get<std::string>().empty();
  };
  if (base.contains("runs") &&
      (!named.is_array() || named.empty() || !std::all_of(named.begin(), named.end(), is_named))) {
    throw UsageError(origin + R"(: "runs" is not a list of named runs. Write it as [{"name": "lasso", "l1": 0.01}].)");
  }
  check_count(points.size() * named.size(), origin);

  ExperimentPlan plan;
  if (base.contains("output")) {
    Settings placed;
    apply_config({{"output", base["output"]}}, path, origin, placed);
    plan.folder = placed.output;
  }
  for (const char* key : {"grid", "runs", "output"}) base.erase(key);
  const Context silent;
  std::set<std::string> names;
  std::set<std::string> stems;
  for (const Json& own : named) {
    for (const Json& point : points) {
      PlannedRun& run = plan.runs.emplace_back(plan_run(path, base, own, point, silent));
      if (!names.insert(run.name).second)
        throw UsageError(fmt::format("{}: two runs are named {}. Keep one.", origin, quote(run.name)));
      run.file_stem = file_stem(run.name, stems);
    }
  }
  // Options of text that all runs share are meant for those that have some.
  const auto has_text = [](const PlannedRun& run) { return !run.settings.reading.table.text.empty(); };
  const bool has_any_text = std::ranges::any_of(plan.runs, has_text);
  for (PlannedRun& run : plan.runs) {
    if (has_any_text && !has_text(run))
      std::erase_if(run.settings.given,
                    [](const std::string& key) { return find_option(key)->needs == Needs::text_column; });
  }
  if (std::ranges::none_of(plan.runs, [](const PlannedRun& run) { return run.obstacle.empty(); }))
    throw UsageError(fmt::format("{}, run {}: {}", origin, quote(plan.runs[0].name), plan.runs[0].obstacle));
  return plan;
}

}  // namespace sparsefit
