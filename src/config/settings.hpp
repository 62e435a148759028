#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/options.hpp"

namespace sparsefit {

/// Everything that a command line can say: the training options, and what the commands add to them.
struct Settings : Options {
  std::string config;
  bool json = false;
  bool quiet = false;
  bool verbose = false;

  std::string type = "value";
  std::optional<double> threshold;
  bool header = false;
  bool unlabeled = false;
  std::int64_t top = 20;
};

}  // namespace sparsefit
