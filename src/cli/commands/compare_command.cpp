#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/run_views.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/option_table.hpp"
#include "config/steps.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

/// A solver this many times slower than the fastest has lost, but a short wait costs little.
constexpr double kPatience = 30;
constexpr double kLeastSeconds = 10;

/// Those of --solvers, each checked, or else every solver that suits the settings. Reads no data.
std::vector<std::string> solvers_to_compare(const Settings& settings) {
  std::vector<std::string> solvers;
  check_suitable(std::nullopt, demands_of(settings));
  if (settings.solvers.empty()) {
    for (const SolverKind& kind : solver_kinds()) {
      if (why_unsuitable(kind, demands_of(settings)).empty()) solvers.emplace_back(name_of(kind.id));
    }
    std::ranges::reverse(solvers);  // those that are usually fast come first, since they set the time limit of the rest
  }
  for (const std::string& name : settings.solvers) {
    if (std::ranges::count(settings.solvers, name) > 1)
      throw UsageError(fmt::format("--solvers names {} twice. Keep one.", name));
    if (const std::string why =
            name == "auto" ? "" : why_unsuitable(solver_kind(*solver_named(name)), demands_of(settings));
        !why.empty())
      throw UsageError(why + ". Leave it out of --solvers.");
    solvers.push_back(name);
  }
  return solvers;
}

/// The training reports, fastest first. A solver that fails comes last, with only `solver`, `status` and `error`. If
/// all fail, the first error is thrown.
Json compare_solvers(const Context& context, const TrainingData& data, const Settings& settings,
                     const std::vector<std::string>& solvers) {
  std::vector<Json> reports;
  std::vector<Json> failures;
  double fastest = INFINITY;
  for (const std::string& solver : solvers) {
    if (context.cancelled()) break;
    if (settings.solvers.empty() && data.train.matrix.paged != 0 && solver_kind(*solver_named(solver)).needs_memory) {
      context.observer.note(solver + " is left out: it needs the data in memory, and that does not fit");
      continue;
    }
    if (settings.solvers.empty() && solver == "interior" && data.train.matrix.columns > kMostBlockFeatures) {
      context.observer.note("interior is left out: it takes at most " + counted(kMostBlockFeatures, "feature"));
      continue;
    }
    Settings own = settings;
    own.solver = solver;
    if (!own.fitting.max_seconds && std::isfinite(fastest))
      own.fitting.max_seconds = std::ceil(larger(kLeastSeconds, kPatience * fastest));
    const auto error = failure_of([&] {
      own.keeps_covariance = false;
      const Training training = train_model(context, data, own);
      if (training.status == Status::converged) fastest = smaller(fastest, training.seconds);
      context.observer.note(fmt::format("{}: {} in {:.3g} s", solver, name_of(training.status), training.seconds));
      reports.push_back(training_report(data, own, training));
    });
    if (error) failures.push_back({{"solver", solver}, {"status", "failed"}, {"error", with_flags(*error)}});
  }
  std::ranges::stable_sort(reports, {}, [](const Json& report) { return report["seconds"]["fit"].get<double>(); });
  if (reports.empty() && !failures.empty()) throw InputError(failures[0]["error"].get<std::string>());
  for (const Json& failure : failures) {
    context.observer.warn(
        fmt::format("{} failed: {}", failure["solver"].get<std::string>(), failure["error"].get<std::string>()));
    reports.push_back(failure);
  }
  return reports;
}

}  // namespace

int compare_command(const Invocation& invocation, const Context& context, Console& console) {
  Settings settings = invocation.settings;
  if (!settings.takes_loss_of_prior()) solvers_to_compare(settings);  // a check that need not wait for the data
  ReportFile report(settings.report);
  const TrainingData data = read_training_data(context, settings);
  const std::vector<std::string> solvers = solvers_to_compare(settings);
  Settings checked = settings;
  if (settings.has_validation()) checked.given.erase("metric");  // the table uses it
  warn_of_ignored_options(checked, solvers, console);
  defer_interrupts();
  const Json runs = compare_solvers(context, data, settings, solvers);
  const Table table = runs_table(runs, data.validation ? std::set{settings.chosen_metric()} : std::set<std::string>());
  const std::string summary =
      fmt::format("{} and {}, with the {} loss; the same objective for every solver, fastest first.",
                  counted(data.fitted_rows(), "row"), counted(data.train.matrix.columns, "feature"), settings.loss);
  const bool is_delivered =
      report.deliver(html_report("Solvers on " + data.train.name, summary, convergence_charts(runs), {table}), console);
  console.clear_progress();
  if (!fills_standard_output(invocation.command, settings))
    settings.json ? print_json({{"runs", runs}}) : print(format_table(table));
  return is_delivered && count_with_status(runs, "failed") == 0 ? kDone : kBadInput;
}

}  // namespace sparsefit
