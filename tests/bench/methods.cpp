// What each special method buys: sparsefit-methods DATA LOSS C L1_RATIO SECONDS [METHOD...]
// Fits on one thread, once per METHOD with that switched off in the plan; `nothing` leaves the plan as it is. Each line
// has the method, the solver, whether the fit was certified, its passes, its seconds of CPU time and its objective.
#include <fmt/format.h>

#include <ctime>
#include <map>

#include "fit/driver/fit.hpp"
#include "fit/plan/survey.hpp"
#include "io/rows/dataset_reader.hpp"
#include "runtime/thread_pool.hpp"

namespace sparsefit {
namespace {

void drop_factor(SystemChoice& system, SystemId id) {
  if (system.id != id) return;
  system.id = SystemId::diagonal;
  system.passes = INFINITY;
}

void switch_off(std::string_view method, Methods& all) {
  const std::map<std::string_view, std::function<void()>> switches{
      {"nothing", [] {}},
      {"dense", [&] { drop_factor(all.system, SystemId::dense); }},
      {"block", [&] { drop_factor(all.system, SystemId::block); }},
      {"row-space", [&] { drop_factor(all.system, SystemId::row_space); }},
      {"fields", [&] { all.system.may_have_fields = false; }},
      {"joint", [&] { all.system.joins_classes = false; }},
      {"exact", [&] { all.system.most_rough_products = INFINITY; }},
      {"floats", [&] { all.system.has_float_rows = false; }},
      {"overshoots", [&] { all.remembers_overshoots = false; }},
      {"gram", [&] { all.cd.has_gram = false; }},
      {"barrier", [&] { all.cd.barrier_passes = INFINITY; }},
      {"block-step", [&] { all.cd.has_block_steps = false; }},
      {"momentum", [&] { all.cd.has_momentum = all.dual.has_momentum = false; }},
      {"focus", [&] { all.dual.has_focus = false; }},
  };
  switches.at(method)();
}

void report(const Dataset& data, const FitOptions& options, double most_seconds, std::string_view method) {
  const auto seconds = [start = std::clock()] { return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC; };
  const Problem problem({.cancelled = [&] { return seconds() > most_seconds; }}, data, options);
  Plan plan = survey_and_plan(problem, options);
  switch_off(method, plan.methods);
  const FitResult result = run_plan({problem, options}, plan);
  fmt::print("{} {} {} {:.0f} {:.4f} {:.10g}\n", method, result.solver, result.succeeded() && result.certified,
             result.passes, seconds(), result.objective);
}

}  // namespace
}  // namespace sparsefit

int main(int argc, char** argv) {
  using namespace sparsefit;
  const std::optional<Loss> loss = argc > 6 ? loss_named(argv[2]) : std::nullopt;
  if (!loss) return 2;
  ThreadPool(1).run([&] {
    const Dataset data = read_dataset({argv[1]}, {}, Observer::silent());
    const FitOptions options{.loss = *loss, .penalty = {std::stod(argv[3]), std::stod(argv[4])}, .device = Device::cpu};
    for (const char* method : std::span(argv + 6, argv + argc)) report(data, options, std::stod(argv[5]), method);
  });
}
