#pragma once

#include <deque>

#include "io/table/source.hpp"

namespace sparsefit {

/// A column of a table in memory.
struct FrameColumn {
  using Texts = std::deque<std::string>;  ///< keeps the strings that the frame does not hold itself

  SourceColumn::Type type = SourceColumn::Type::strings;
  std::optional<Role> role = {};  ///< if its type says one
  /// Appends the cells of `count` rows from `first`, on any thread. If it is empty, `problem` says why.
  std::function<void(std::size_t first, std::size_t count, SourceColumn&, Texts&)> append = {};
  std::string problem = {};
};

/// A table with typed columns. It borrows their memory.
struct Frame {
  std::string name;  ///< for messages
  ColumnNames names;
  std::size_t rows = 0;
  std::vector<FrameColumn> columns;
};

Sources sources_of(std::shared_ptr<const Frame> frame);

/// The double that a float's shortest spelling reads as, so that 0.1f is 0.1, as in the frame's CSV file.
double as_written(float value);

/// Whether a double holds a whole number of this size exactly.
constexpr bool fits_double(std::uint64_t magnitude) { return magnitude <= std::uint64_t{1} << 53; }

}  // namespace sparsefit
