#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/options.hpp"

namespace sparsefit {

/// Everything that a command line can say: the training options, and what the commands add to them.
struct Settings : Options {
  std::string config;
  bool json = false;
  bool quiet = false;
  bool verbose = false;

  std::string type = "value";
  std::optional<double> threshold;
  bool per_class = false;
  bool header = false;
  bool unlabeled = false;
  bool keep_blank_lines = false;
  std::int64_t top = 20;
  std::string only_class;
  std::string format;
  std::string feature_names;

  std::string init;
  std::string checkpoint;
  bool resume = false;

  std::vector<std::string> solvers;
  std::string report;
  std::int64_t folds = 5;
  std::string search = "auto";
  std::int64_t points = 12;
  std::vector<double> values;
  std::string rule = "best";
  std::string write_folds;
};

}  // namespace sparsefit
