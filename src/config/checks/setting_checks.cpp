#include "config/checks/setting_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "additive/additive_trainer.hpp"
#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "config/checks/file_checks.hpp"
#include "config/option_values.hpp"

namespace sparsefit {
namespace {

void check_offsets(const Settings& settings) {
  if (settings.reading.no_offsets && !settings.reading.offsets.empty())
    throw UsageError("‹offsets› and ‹no_offsets› contradict each other. Keep one.");
  if (!settings.reading.validation_offsets.empty() && settings.reading.validation.empty())
    throw UsageError("‹validation_offsets› needs ‹validation›. Pass that too, or leave it out.");
  if (!settings.reading.offsets.empty() && !settings.reading.validation.empty() &&
      settings.reading.validation_offsets.empty())
    throw UsageError("with ‹offsets›, the validation data needs offsets too. Pass ‹validation_offsets› FILE.");
}

void check_splits(const Settings& settings) {
  if (settings.holdout && !settings.reading.validation.empty())
    throw UsageError("‹holdout› and ‹validation› both give the validation data. Keep one.");
  if (!settings.searching.l1_ratios.empty() &&
      (settings.fitting.penalty.is_direct() || settings.search.starts_with('l')))
    throw UsageError("‹l1_ratios› goes with a search over C. Leave out ‹l1›, ‹l2› and ‹search›.");
  if (settings.folds > 1 || !settings.searching.fold_file.empty()) return;
  if (!settings.has_validation())
    throw UsageError("‹folds› 1 needs rows to score. Pass ‹validation› or ‹holdout›, or use 2 folds or more.");
  if (settings.rule == "1se")
    throw UsageError("‹rule› 1se needs the scatter of several folds. Raise ‹folds›, or leave it out.");
  if (!settings.holdout && !(settings.out_of_fold.empty() && settings.write_folds.empty()))
    throw UsageError(
        "with ‹folds› 1 and ‹validation›, no training row is held out. Leave out ‹out_of_fold› and ‹write_folds›.");
}

void check_learning(const Settings& settings) {
  if (!settings.learns_penalties()) return;
  const std::string asker = settings.learn_penalties ? "‹learn_penalties›" : "‹auto›";
  for (const char* key :
       {"C", "l1_ratio", "l1", "l2", "search", "values", "points", "l1_ratios", "rule", "write_path"}) {
    if (!settings.given.contains(key)) continue;
    throw UsageError(
        fmt::format("{} learns the penalties, so it does not go with {}. Keep one{}.", asker, marked(key),
                    settings.is_auto ? "; ‹smooth› all and ‹pairs› give curves and pairs at a penalty of yours" : ""));
  }
}

}  // namespace

void check_objective(const Settings& settings) {
  if (settings.takes_loss_of_prior()) return;
  const LossTraits loss = traits_of(settings.typed_loss());
  for (const auto& [flag, is_given] : {std::pair("‹class_weight›", settings.given.contains("class_weight")),
                                       {"‹positive_class›", settings.given.contains("positive_class")},
                                       {"‹multiclass›", settings.multiclass != "auto"},
                                       {"‹multilabel›", settings.reading.multilabel}}) {
    if (is_given && !loss.is_classifier())
      throw UsageError(fmt::format("{} needs classes, but the loss is {}. Leave it out.", flag, loss.name));
  }
  for (const Loss& other : registered_losses()) {
    const std::string_view key = traits_of(other).parameter;
    if (key == loss.parameter || !settings.given.contains(key)) continue;
    throw UsageError(fmt::format("‹{}› shapes the {} loss, but the loss is {}. Pass ‹loss› {}, or leave it out.", key,
                                 traits_of(other).name, settings.loss, traits_of(other).name));
  }
  if (settings.multiclass == "softmax" && (settings.reading.multilabel || !loss.gives_probabilities))
    throw UsageError("‹multiclass› softmax needs the logistic loss and one label per row. Use ‹multiclass› ovr.");
  if (settings.reading.multilabel && !settings.fitting.positive_class.empty())
    throw UsageError("‹positive_class› and ‹multilabel› contradict each other. Keep one.");
  if (settings.loss == "auto" && !settings.reading.multilabel) return;
  const std::vector<std::string_view> metrics = settings.metrics();
  if (settings.metric == "auto" || std::ranges::count(metrics, settings.metric) > 0) return;
  throw UsageError(fmt::format("‹metric› {} does not suit {}. Use {} or {}.", settings.metric,
                               settings.reading.multilabel ? "multilabel data" : fmt::format("the {} loss", loss.name),
                               fmt::join(metrics.begin(), metrics.end() - 1, ", "), metrics.back()));
}

void check_settings(const Settings& settings, std::span<const std::string> operands) {
  data_options(settings);
  check_objective(settings);
  check_learning(settings);
  check_offsets(settings);
  check_splits(settings);
  if (settings.reading.weighted && settings.reading.unlabeled) {
    throw UsageError("‹weighted› and ‹unlabeled› contradict each other. Keep the one that describes the rows.");
  }
  if (settings.reading.keep_blank_lines && !settings.reading.unlabeled)
    throw UsageError("‹keep_blank_lines› is for rows without labels. Pass ‹unlabeled› too, or leave it out.");
  if (settings.resume && settings.checkpoint.empty())
    throw UsageError("‹resume› needs a checkpoint. Pass ‹checkpoint› FILE.");
  if (settings.checkpoint == "-") throw UsageError("a checkpoint cannot go to standard output. Name a file.");
  if (settings.quiet && settings.verbose) throw UsageError("‹quiet› and ‹verbose› contradict each other. Keep one.");
  auto pipes = settings.data.empty() ? std::ranges::count(operands, "-") : 0;
  pipes += std::ranges::count(files_read(settings), "-", &FileUse::path);
  if (pipes > 1) throw UsageError("standard input (-) can be read only once. Put the other data in a file.");
}

Demands demands_of(const Settings& settings, std::size_t ranks) {
  Demands demands(fit_options(settings), ranks);
  demands.has_limits = demands.has_limits || !settings.reading.limits.empty();
  return demands;
}

void check_solver(const Context& context, const Settings& settings) {
  check_additive_options(fit_options(settings), context.cluster.size());
  if (!settings.takes_loss_of_prior())
    check_suitable(solver_named(settings.solver), demands_of(settings, context.cluster.size()));
  warn_of_ignored_options(settings, {&settings.solver, 1}, context.observer);
}

void warn_of_ignored_options(const Settings& settings, std::span<const std::string> solvers, Observer& observer) {
  for (const OptionSpec& option : option_table()) {
    if (!settings.given.contains(option.key)) continue;
    if (std::ranges::none_of(solvers, [&](const std::string& solver) { return option.is_used_by(solver); })) {
      observer.warn(fmt::format("{} is ignored by ‹solver› {}{}", marked(option.key), listed(solvers),
                                option.is_used_by("adam") ? "; only adam uses it" : ""));
    } else if (!settings.has_validation() &&
               (option.key == "patience" || option.key == "metric" || option.key == "split") &&
               value_of(option, settings) != value_of(option, {})) {
      observer.warn(marked(option.key) + " is ignored without " +
                    (option.key == "split" ? "‹holdout›" : "‹validation›"));
    }
  }
}

}  // namespace sparsefit
