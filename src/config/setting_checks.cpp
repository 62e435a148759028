#include "config/setting_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/class_weights.hpp"
#include "config/option_table.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

/// One spelling for each place that can be written; "-" for standard output.
std::string destination_of(const std::string& path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return "-";
  std::error_code error;
  const std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? path : resolved;
}

void check_outputs_differ(const Settings& settings) {
  std::map<std::string, std::string_view> flag_of;
  if (settings.json) flag_of["-"] = "--json";
  for (const auto& [flag, path] : {std::pair("--output", settings.output),
                                   {"--report", settings.report},
                                   {"--write-folds", settings.write_folds},
                                   {"--checkpoint", settings.checkpoint}}) {
    if (path.empty() || path == "/dev/null") continue;
    const auto [other, is_first] = flag_of.emplace(destination_of(path), flag);
    if (is_first) continue;
    throw UsageError(fmt::format("{} and {} would both go to {}. Give each its own file.", other->second, flag,
                                 other->first == "-" ? "standard output" : "the same file"));
  }
  if (settings.checkpoint == "-") throw UsageError("a checkpoint cannot go to standard output. Name a file.");
}

}  // namespace

void check_settings(const Settings& settings, std::span<const std::string> operands) {
  if (settings.class_weight != "balanced") parse_class_weights(settings.class_weight);
  for (const char* key : {"class_weight", "positive_class"}) {
    if (settings.is_regression() && settings.given.contains(key)) {
      throw UsageError(
          fmt::format("{} needs classes, but the loss is {}. Leave it out.", find_option(key)->flag(), settings.loss));
    }
  }
  const std::string& metric = settings.metric;
  if (metric != "auto" && settings.is_regression() != (metric == "rmse" || metric == "mae" || metric == "r2")) {
    throw UsageError(fmt::format("--metric {} does not suit the {} loss. Use {}.", metric, settings.loss,
                                 settings.is_regression() ? "rmse, mae or r2" : "log_loss, accuracy or auc"));
  }
  if (settings.weighted && settings.unlabeled) {
    throw UsageError("--weighted and --unlabeled contradict each other. Keep the one that describes the rows.");
  }
  if (settings.keep_blank_lines && !settings.unlabeled)
    throw UsageError("--keep-blank-lines is for rows without labels. Pass --unlabeled too, or leave it out.");
  if (settings.resume && settings.checkpoint.empty())
    throw UsageError("--resume needs a checkpoint. Pass --checkpoint FILE.");
  check_outputs_differ(settings);
  memory_limit(settings.memory);
  if (settings.quiet && settings.verbose) throw UsageError("--quiet and --verbose contradict each other. Keep one.");
  const auto pipes = std::ranges::count(settings.data.empty() ? operands : settings.data, "-") +
                     std::ranges::count(settings.validation, "-") + (settings.row_weights == "-" ? 1 : 0) +
                     (settings.config == "-" ? 1 : 0) + (settings.init == "-" ? 1 : 0);
  if (pipes > 1) throw UsageError("standard input (-) can be read only once. Put the other data in a file.");
}

}  // namespace sparsefit
