// How much of a fit could keep 64 cores busy: sparsefit-share DATA LOSS C L1_RATIO [FOLD_FILE MORE_C...]
// With a fold file, it is a search over those values of C on standardized columns, and the refit.
// This program stands in for runtime/parallel.cpp. It claims 64 threads, runs every task on one, and times the loops.
#include <fmt/format.h>

#include "analysis/search/cross_validation.hpp"
#include "base/stopwatch.hpp"
#include "io/rows/dataset_reader.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kCores = 64;
bool is_fitting = false;
std::size_t outer_tasks = 1;  ///< of the loops that enclose the running one
double narrow_seconds = 0;    ///< in loops that have several tasks, but fewer than kCores
double wide_seconds = 0;

}  // namespace

std::size_t thread_count() { return is_fitting ? kCores : 1; }

void run_isolated(const std::function<void()>& work) { work(); }

void run_tasks_in_pool(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  const std::size_t outer = std::exchange(outer_tasks, outer_tasks * tasks);
  const double narrow_before = narrow_seconds;
  const double wide_before = wide_seconds;
  const Stopwatch clock;
  for (std::size_t index = 0; index < tasks; ++index) task(index);
  const double inner = narrow_seconds - narrow_before + wide_seconds - wide_before;
  (outer_tasks < kCores ? narrow_seconds : wide_seconds) += clock.seconds() - inner;
  outer_tasks = outer;
}

}  // namespace sparsefit

int main(int argc, char** argv) {
  using namespace sparsefit;
  if (argc < 5) return 2;
  const Dataset data = read_dataset({argv[1]}, {}, Observer::silent());
  FitOptions options;
  options.device = Device::cpu;
  if (std::string_view(argv[2]) == "squared") options.loss = Squared();
  options.penalty.c = std::stod(argv[3]);
  options.penalty.l1_ratio = std::stod(argv[4]);
  is_fitting = true;
  const Stopwatch clock;
  if (argc > 5) {
    SearchOptions search{{.fold_file = argv[5]}, PenaltyKey::c, {options.penalty.c}};
    for (int at = 6; at < argc; ++at) search.values.push_back(std::stod(argv[at]));
    search.metric = "loss";
    options.standardize = true;
    options.penalty = cross_validate({}, data, options, search).penalty();
  }
  const Fit result = make_trainer({}, data, options)->fit(options, {});
  const double seconds = clock.seconds();
  fmt::print("{} {} {}\n", result.solver, 1 - (narrow_seconds + wide_seconds) / seconds, narrow_seconds / seconds);
}
