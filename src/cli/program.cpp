#include "cli/program.hpp"

#include <tbb/global_control.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <map>
#include <new>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/output.hpp"
#include "config/checks/file_checks.hpp"
#include "io/stream/mapped_file.hpp"
#include "runtime/buffer.hpp"
#include "runtime/cluster.hpp"
#include "runtime/descriptors.hpp"

namespace sparsefit {
namespace {

int dispatch(const Invocation& invocation, Cluster& cluster, Console& console) {
  const std::map<std::string_view, int (*)(const Invocation&, const Context&, Console&)> commands{
      {"train", train_command},     {"predict", predict_command}, {"evaluate", evaluate_command},
      {"inspect", inspect_command}, {"compare", compare_command}, {"cv", cv_command},
      {"run", run_command},         {"export", export_command},   {"convert", convert_command},
      {"summary", summary_command},
  };
  if (cluster.size() > 1 && invocation.command != "train") {
    throw UsageError("only train runs across MPI ranks. Use sparsefit for " + invocation.command + ".");
  }
  if (cluster.leads()) check_files(invocation.command, invocation.settings, invocation.operands);
  console.set_verbosity(invocation.settings.quiet, invocation.settings.verbose, cluster.leads());
  cluster.check_launch(static_cast<std::size_t>(invocation.settings.threads), console);
  // By default oneTBB allows a thread per core, and --threads or an experiment's run may ask for more. It is never
  // destroyed, since that would make the exit wait for the workers.
  static const auto* const allowance =
      new tbb::global_control(tbb::global_control::max_allowed_parallelism, kMostThreads);
  static_cast<void>(allowance);
  const Context context{ThreadPool(static_cast<std::size_t>(invocation.settings.threads)), console, cluster,
                        [] { return pending_interrupt() != 0; }};
  int code = kDone;
  context.threads.run([&] { code = commands.at(invocation.command)(invocation, context, console); });
  return code;
}

/// oneTBB starts its threads from other threads, so when the system refuses one, no handler of ours is on the stack.
[[noreturn]] void end_on_stray_exception() {
  try {
    if (const std::exception_ptr stray = std::current_exception()) std::rethrow_exception(stray);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s. Lower --threads, or raise the limits on processes and memory.\n", error.what());
    _exit(kBadInput);
  }
  std::abort();
}

int run_and_report(int argc, const char* const* argv, Cluster& cluster) {
  Console console;
  int code = kBadInput;
  try {
    const auto request = parse_command_line(argc, argv);
    if (const auto* invocation = std::get_if<Invocation>(&request)) return dispatch(*invocation, cluster, console);
    if (cluster.leads()) print(std::get<std::string>(request));
    return kDone;
  } catch (const ClosedPipe&) {
    code = 128 + SIGPIPE;  // quietly, as other filters end
  } catch (const UsageError& error) {
    console.error(error.what());
    code = kBadUsage;
  } catch (const std::bad_alloc&) {
    console.error(
        "out of memory. Free some or raise the limit; or run `sparsefit convert`, and train on its file with "
        "--memory.");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  cluster.abort(code);
  return code;
}

}  // namespace

int run_program(int argc, const char* const* argv, Cluster& cluster) {
  hold_closed_streams();
  retain_freed_memory();
  exit_on_interrupt();
  MappedFile::explain_crashes();
  std::set_terminate(end_on_stray_exception);
  // A closed pipe or a file size limit then fails the write, which can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const int code = run_and_report(argc, argv, cluster);
  const int signal = pending_interrupt();
  if (signal != 0 && cluster.size() == 1) end_by_signal(signal);  // a rank that died so would have the others killed
  return signal != 0 ? 128 + signal : code;
}

}  // namespace sparsefit
