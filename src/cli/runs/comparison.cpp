#include "cli/runs/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/option_table.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

/// A solver this many times slower than the fastest has lost, but a short wait costs little.
constexpr double kPatience = 30;
constexpr double kLeastSeconds = 10;

}  // namespace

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

}  // namespace sparsefit
