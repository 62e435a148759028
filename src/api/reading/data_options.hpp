#pragma once

#include <memory>
#include <optional>

#include "spec/loss/loss.hpp"
#include "spec/table_options.hpp"

namespace sparsefit {

struct Frame;
struct Model;

/// How rows are read, to learn from or to score. The fields mean what the flags of the same names do; see
/// docs/options.md. An empty path names no file.
struct DataOptions {
  TableOptions table = {};
  TextOptions text = {};
  Dialect dialect = {};
  std::shared_ptr<const Frame> frame = {};  ///< a table in memory, in place of the files
  bool weighted = false;
  bool multilabel = false;
  bool unlabeled = false;
  bool keep_blank_lines = false;
  bool verbatim = false;
  std::string offsets = {};
  bool no_offsets = false;
  std::optional<std::uint64_t> memory = {};  ///< the bytes to plan for; by default, the machine's

  // Only for rows to learn from.
  /// That of the fit, as far as it is known. A regression's labels are read faster, and some losses weigh by exposure.
  Loss loss = Logistic();
  bool keeps_classes = false;  ///< even for a regression, so that the rows can also serve a classifier
  bool takes_shares = false;   ///< weighted rows whose labels lie from 0 to 1 have shares of two classes
  std::string row_weights = {};
  std::vector<std::string> validation = {};
  std::string validation_offsets = {};
  std::string feature_names = {};
  std::string penalty_factors = {};
  std::string limits = {};
  std::vector<std::string> unpenalized = {};
  bool nonnegative = false;
  std::shared_ptr<const Model> prior = {};
};

}  // namespace sparsefit
