#pragma once

#include <functional>
#include <optional>

#include "model/model.hpp"

namespace sparsefit {

/// The fields mean what the flags of the same names do; see docs/export.md.
struct SqlOptions {
  std::string table = "data";
  std::string dialect = "sqlite";
  std::string type = "value";
  std::vector<std::string> keep = {};
  std::optional<double> threshold = {};
  bool no_offsets = false;
  bool labels_are_text = false;  ///< even if all of them look like numbers
  /// For a model without a table. A feature that gets no name here has the column x and its id, as in x12.
  std::function<std::string(std::uint64_t id)> name_of = {};
};

/// One SELECT that gives a row of predictions per row. Throws InputError for a model that it cannot express.
std::string export_sql(const Model& model, const SqlOptions& options);

}  // namespace sparsefit
