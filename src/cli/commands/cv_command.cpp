#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/output/prediction_format.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/model_page.hpp"
#include "cli/reports/run_views.hpp"
#include "cli/reports/search_views.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/penalty_keys.hpp"
#include "config/steps.hpp"

namespace sparsefit {
namespace {

Settings with_penalty(Settings settings, const PenaltyOptions& penalty) {
  if (settings.learns_penalties()) return settings;
  settings.fitting.penalty = penalty;
  if (!penalty.is_direct()) settings.given.emplace("C");  // and not a default that is scaled
  return settings;
}

void check_search(const Context& context, const Settings& settings) {
  Observer& observer = context.observer;
  PenaltyPath path{settings.fitting.penalty, search_options(settings).key_for(settings.fitting.penalty), {}};
  if (settings.search != "auto" &&
      (path.key == PenaltyKey::c ? path.base.is_direct() : kPenaltyByStrength.is_in(settings.given))) {
    throw UsageError(
        fmt::format("--search {} does not go with the penalty as given. {}", settings.search, kUseOnePenaltySpelling));
  }
  bool is_first = true;
  for (const double ratio : settings.searching.l1_ratios.empty() ? std::vector{settings.fitting.penalty.l1_ratio}
                                                                 : settings.searching.l1_ratios) {
    path.base.l1_ratio = ratio;
    Settings searched = with_penalty(settings, path.penalty_at(1));
    searched.given.erase("metric");  // here every solver uses these
    searched.given.erase("split");
    check_solver(std::exchange(is_first, false) ? context : context.silenced(), searched);
  }
  if (settings.given.contains("C"))
    observer.warn("-C is ignored, since cv searches it. Pass --values to choose what it tries");
  if (settings.given.contains("l1_ratio") && !settings.searching.l1_ratios.empty())
    observer.warn("--l1-ratio is ignored, since cv searches --l1-ratios");
  if (settings.given.contains("type") && settings.out_of_fold.empty())
    observer.warn("--type is ignored without --out-of-fold");
  if (settings.has_validation() && settings.folds > 1 && !settings.learns_penalties())
    observer.note(
        "the folds choose the penalty, and the validation data only scores the refit. To choose on it, pass --folds 1");
  check_prediction_type(settings.typed_loss(), settings.type);
}

/// From `width` values per row that was fitted, makes those of each row of the table. The others get the filler.
template <class T>
Buffer<T> beside_all_rows(const Buffer<T>& values, std::size_t width, const Dataset& data, T filler) {
  Buffer<T> all(values.size() + width * data.left_out.size(), filler);
  for (std::size_t row = 0, kept = 0; kept < values.size(); ++row) {
    if (std::ranges::binary_search(data.left_out, row)) continue;
    std::copy_n(&values[kept], width, &all[row * width]);
    kept += width;
  }
  return all;
}

/// The files that the search may write beside the model.
class SearchFiles {
 public:
  explicit SearchFiles(const Settings& settings)
      : report_(settings.report),
        folds_(settings.write_folds),
        predictions_(settings.out_of_fold),
        path_(settings.write_path) {}

  /// False if any could not be written.
  bool deliver(const Context& context, const TrainingData& data, const CrossValidation& search, Settings chosen,
               const Training& refit, Console& console) {
    const Model& model = refit.model;
    if (fit_options(chosen).seeks_theta()) chosen.theta = traits_of(model.loss).parameter_value;
    const FitOptions options = data.complete(fit_options(chosen));
    const FeatureNames names(chosen.reading.feature_names, model, Observer::silent());
    const auto write_report = [&](OutputFile& file) {
      if (search.is_learnt) {
        file.write(model_page(data, refit, search_summary(search)));
        return true;
      }
      const auto charts =
          search_charts(search, trace_weights(context, data.train, options, search.path(), model, names));
      file.write(html_report("Cross-validation on " + data.train.name,
                             fmt::format("The loss is {}. {}", chosen.loss, search_summary(search)), charts,
                             {search_table(search)}));
      return true;
    };
    const auto write_folds = [&](OutputFile& file) {
      file.write(
          fmt::format("{}\n", fmt::join(beside_all_rows<std::int16_t>(search.folds.of_row, 1, data.train, -1), "\n")));
      return true;
    };
    const auto write_predictions = [&](OutputFile& file) {
      if (!chosen.given.contains("type") && traits_of(model.loss).gives_probabilities) chosen.type = "probability";
      std::string text;
      PredictionFormat(model, chosen, chosen.out_of_fold)
          .append_rows(
              beside_all_rows<double>(out_of_fold_margins(context, data.train, options, search.folds, model.outputs()),
                                      model.outputs(), data.train, NAN),
              {}, text);
      if (!context.cancelled()) file.write(text);
      return !context.cancelled();
    };
    const auto write_path = [&](OutputFile& file) {
      return write_path_weights(context, data.train, options, search, model, names, chosen.reading.verbatim, file);
    };
    return std::ranges::min({report_.stream(write_report, console), folds_.stream(write_folds, console),
                             predictions_.stream(write_predictions, console), path_.stream(write_path, console)});
  }

 private:
  ReportFile report_, folds_, predictions_, path_;
};

}  // namespace

int cv_command(const Invocation& invocation, const Context& context, Console& console) {
  Settings settings = invocation.settings;
  check_search(context, settings);
  ModelDestination destination(settings, true);
  SearchFiles files(settings);
  const TrainingData data = read_training_data(context, settings);
  check_prediction_type(settings.typed_loss(), settings.type);
  defer_interrupts();
  const CrossValidation search = cross_validate(context, data, fit_options(settings), search_options(settings));
  if (context.cancelled()) {
    console.warn("interrupted during the search, so nothing was written");
    if (search.paths.empty()) return kStoppedShort;
    settings.json ? print_json(cross_validation_report(search, settings.rule))
                  : print(format_table(search_table(search)));
    return kStoppedShort;
  }

  const Settings chosen = with_penalty(settings, search.penalty());
  const Training training = train_model(context, data, chosen);
  int code = destination.deliver(training, console);
  if (!files.deliver(context, data, search, chosen, training, console)) code = kBadInput;
  if (settings.json) {
    Json fields = cross_validation_report(search, settings.rule);
    fields["refit"] = training_report(data, chosen, training, destination.write_seconds());
    print_json(fields);
  } else if (!fills_standard_output(invocation.command, settings)) {
    print(fmt::format("{}\n{} Refitted on all {}rows:\n{}", format_table(search_table(search)), search_summary(search),
                      settings.holdout ? "training " : "", training_summary(data, training)));
  }
  return code;
}

}  // namespace sparsefit
