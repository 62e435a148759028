#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/reports/search_views.hpp"
#include "cli/reports/training_report.hpp"
#include "cli/runs/experiment.hpp"
#include "config/layers.hpp"
#include "config/option_values.hpp"
#include "config/steps.hpp"
#include "io/stream/checksum.hpp"

namespace sparsefit {
namespace {

/// Runs with the same key can share one reading.
std::string data_key(const Settings& settings) {
  constexpr std::array kKeys{"data",
                             "validation",
                             "holdout",
                             "split",
                             "row_weights",
                             "weighted",
                             "memory",
                             "multilabel",
                             "offsets",
                             "validation_offsets",
                             "penalty_factors",
                             "unpenalized",
                             "limits",
                             "nonnegative",
                             "prior",
                             "feature_names",
                             "no_offsets",
                             "auto"};
  Json values{settings.holdout && settings.is_regression(),
              settings.holdout && settings.loss == "auto"};  // a holdout is drawn by class
  values.push_back(traits_of(fit_options(settings).loss).exposure_power);
  for (const OptionSpec& option : option_table()) {
    if (option.group == "Tables" || std::ranges::count(kKeys, option.key) > 0)
      values.push_back(value_of(option, settings));
  }
  return dump_json(values);
}

/// Null if a signal came.
Json cross_validate_run(const Context& context, const TrainingData& data, const Settings& settings) {
  const auto point = score_in_folds(context, data, fit_options(settings), search_options(settings));
  if (!point) return {};
  Json fields{{"metric", settings.chosen_metric()}, {"folds", point->scores.size()}};
  fields.update(point_to_json(*point));
  return fields;
}

/// From 1, among the runs with the same metric.
void rank_runs(std::vector<Json>& reports) {
  std::map<std::string, std::vector<std::pair<double, Json*>>> by_metric;
  for (Json& report : reports) {
    if (!report.value("cross_validation", Json()).is_object()) continue;
    const Json& scores = report["cross_validation"];
    const auto metric = scores["metric"].get<std::string>();
    by_metric[metric].emplace_back((higher_is_better(metric) ? -1 : 1) * scores["mean"].get<double>(), &report);
  }
  for (auto& [metric, runs] : by_metric) {
    std::ranges::sort(runs);
    for (std::size_t at = 0; at < runs.size(); ++at) (*runs[at].second)["rank"] = at + 1;
  }
}

class Runner {
 public:
  Runner(std::filesystem::path folder, Observer& observer) : folder_(std::move(folder)), observer_(observer) {}

  Json train_unless_done(const Context& context, const PlannedRun& run) {
    const std::string model_path = folder_ / run.model_file();
    const std::string report_path = folder_ / run.report_file();
    const std::uint64_t inputs = checksum_inputs(run.settings);
    // The model's own bytes are part of the fingerprint, so one that was lost or changed is made again.
    const auto fingerprint = [&] { return fmt::format("{:016x}", checksum_file(model_path, inputs)); };
    if (Json old = try_parse_json((std::ostringstream() << std::ifstream(report_path).rdbuf()).str());
        old.is_object() && std::filesystem::exists(model_path) && old["fingerprint"] == fingerprint() &&
        old["status"] != "interrupted" && (!run.settings.asks_for_folds() || old["cross_validation"].is_object())) {
      observer_.note(printable(run.name) + ": unchanged, skipped");
      return old;
    }
    OutputFile model_file(model_path);
    OutputFile report_file(report_path);
    Settings settings = run.settings;
    const TrainingData& data = data_for(context, settings);
    const Training training = train_model(context, data, settings);
    const double write_seconds = save_training(training, model_file, model_path, observer_);
    Json report{{"name", run.name}, {"model", run.model_file()}, {"fingerprint", fingerprint()}};
    report.update(training_report(data, settings, training, write_seconds));
    if (run.settings.asks_for_folds()) report["cross_validation"] = cross_validate_run(context, data, settings);
    report_file.write(dump_json(report, 2) + '\n');
    report_file.commit();
    observer_.note(fmt::format("{}: {} in {:.3g} s", printable(run.name), name_of(training.status), training.seconds));
    return report;
  }

 private:
  /// Of the options and the files' contents, not their paths, so that moving a project keeps its results.
  std::uint64_t checksum_inputs(const Settings& settings) {
    Json options = settings_to_json(settings, Kept::in_report);
    options.erase("threads");
    if (settings.asks_for_folds()) options.update({{"folds", settings.folds}, {"metric", settings.metric}});
    if (settings.asks_for_folds() || settings.holdout) options["split_seed"] = *settings.split_seed;
    if (!settings.searching.fold_file.empty()) options["fold_file"] = settings.searching.fold_file;
    for (const OptionSpec& option : option_table()) {
      if (!option.is_path() || !options.contains(option.key)) continue;
      for (Json& item : options[std::string(option.key)]) {
        const auto path = item.get<std::string>();
        if (!file_checksums_.contains(path)) file_checksums_.emplace(path, checksum_file(path, 0));
        item = file_checksums_[path];
      }
    }
    return checksum(dump_json(options));
  }

  /// Settles the settings too.
  const TrainingData& data_for(const Context& context, Settings& settings) {
    if (std::string key = data_key(settings); !data_ || key != loaded_) {
      data_.reset();
      data_ = read_training_data(context, settings, true);
      loaded_ = std::move(key);
    } else {
      settle(context, *data_, settings);
    }
    return *data_;
  }

  std::filesystem::path folder_;
  Observer& observer_;
  std::map<std::string, std::uint64_t> file_checksums_;
  std::optional<TrainingData> data_;
  std::string loaded_;
};

}  // namespace

Json run_experiment(const Context& context, const std::vector<PlannedRun>& runs, const std::string& folder) {
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::string> keys(runs.size());
  std::ranges::transform(runs, keys.begin(), data_key, &PlannedRun::settings);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  Observer& observer = context.observer;
  Runner runner(folder, observer);
  std::vector<Json> reports(runs.size());
  for (const std::size_t index : order) {
    const PlannedRun& run = runs[index];
    const auto give_up = [&](const char* status, const std::string& reason) {
      observer.warn(fmt::format("{} {}: {}", printable(run.name), status, reason));
      reports[index] = {{"name", run.name}, {"status", status}, {"error", with_flags(reason)}};
    };
    const auto train = [&] {
      Context own = context;
      own.threads = ThreadPool(static_cast<std::size_t>(run.settings.threads));
      own.threads.run([&] { reports[index] = runner.train_unless_done(own, run); });
    };
    if (!run.obstacle.empty()) {
      give_up("impossible", run.obstacle);
    } else if (context.cancelled()) {
      reports[index] = {{"name", run.name}, {"status", "not run"}};
    } else if (const auto error = failure_of(train)) {
      give_up("failed", *error);
    }
  }
  rank_runs(reports);
  return reports;
}

}  // namespace sparsefit
