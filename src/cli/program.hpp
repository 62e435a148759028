#pragma once

namespace sparsefit {

/// Runs a command line, turns every failure into a message, and returns the exit code.
int run_program(int argc, const char* const* argv);

}  // namespace sparsefit
