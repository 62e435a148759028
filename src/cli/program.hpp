#pragma once

#include "runtime/cluster.hpp"

namespace sparsefit {

/// Runs a command line, turns every failure into a message, and returns the exit code.
int run_program(int argc, const char* const* argv, Cluster& cluster = Cluster::alone());

}  // namespace sparsefit
