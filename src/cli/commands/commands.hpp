#pragma once

#include "cli/command_line.hpp"
#include "cli/output/console.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

enum ExitCode : std::uint8_t { kDone = 0, kBadInput = 1, kBadUsage = 2, kStoppedShort = 3 };

// Each returns the exit code.
int train_command(const Invocation& invocation, const Context& context, Console& console);
int predict_command(const Invocation& invocation, const Context& context, Console& console);
int evaluate_command(const Invocation& invocation, const Context& context, Console& console);
int summary_command(const Invocation& invocation, const Context& context, Console& console);
int inspect_command(const Invocation& invocation, const Context& context, Console& console);
int compare_command(const Invocation& invocation, const Context& context, Console& console);
int cv_command(const Invocation& invocation, const Context& context, Console& console);
int run_command(const Invocation& invocation, const Context& context, Console& console);
int export_command(const Invocation& invocation, const Context& context, Console& console);
int convert_command(const Invocation& invocation, const Context& context, Console& console);

}  // namespace sparsefit
