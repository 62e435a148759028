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

/// A table that comes as one frame after another.
class FrameParts {
 public:
  virtual ~FrameParts() = default;

  /// Has the table's name, and the columns' names, roles and problems.
  [[nodiscard]] virtual const Frame& head() const = 0;
  /// A file's rows count from 1, and a frame's from 0.
  [[nodiscard]] virtual bool is_file() const { return false; }
  /// Goes back to the first row. The parts need have only these columns.
  virtual void start(std::span<const std::size_t> places) = 0;
  /// Null at the end, however often it is asked.
  virtual std::shared_ptr<const Frame> next() = 0;
  /// Nothing more will be asked.
  virtual void finish() {}
};

std::unique_ptr<Source> source_of(std::unique_ptr<FrameParts> parts);
Sources sources_of(std::shared_ptr<const Frame> frame);

/// The double that a float's shortest spelling reads as, so that 0.1f is 0.1, as in the frame's CSV file.
double as_written(float value);

/// Whether a double holds a whole number of this size exactly.
constexpr bool fits_double(std::uint64_t magnitude) { return magnitude <= std::uint64_t{1} << 53; }

}  // namespace sparsefit
