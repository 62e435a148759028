#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/dataset.hpp"
#include "runtime/buffer.hpp"
#include "terms/levels.hpp"

namespace sparsefit {

/// What comes before a row's features.
enum class RowStart : std::uint8_t {
  label,
  weighted_label,
  labels,  ///< any number of them, with commas between
  weighted_labels,
  nothing,
  nothing_even_if_blank,  ///< a blank line is a row with no features
};

inline bool has_label(RowStart start) { return start <= RowStart::weighted_labels; }
inline bool has_label_list(RowStart start) { return start == RowStart::labels || start == RowStart::weighted_labels; }
inline bool has_weight(RowStart start) {
  return start == RowStart::weighted_label || start == RowStart::weighted_labels;
}

/// Lines that were read in one way, but may have been meant in another.
struct DoubtfulLines {
  std::uint64_t count = 0;
  std::uint64_t first = 0;

  void add(std::uint64_t line, std::uint64_t more = 1) {
    if (count == 0) first = line;
    count += more;
  }
};

/// A fault in the text. Lines count from 0 within the window, columns from 1.
struct TextFault {
  std::uint64_t line = 0;
  std::uint64_t column = 1;
  std::string message;
};

struct LabelToken {
  std::string_view text;  ///< points into the window
  std::uint32_t line = 0;
  bool is_word = false;
};

/// The rows of one window. Within a row, ids ascend and no value is zero.
struct ParsedRows {
  Buffer<std::uint64_t> offsets;
  Buffer<std::uint64_t> ids;
  Buffer<double> values;
  Buffer<double> labels;  ///< the numbers; unset for words
  Buffer<LabelToken> label_tokens;
  Buffer<std::uint64_t> label_ends;  ///< per row, only for lists of labels
  Buffer<double> weights;            ///< only for rows that start with one
  Buffer<double> row_offsets;        ///< only from a table's offset and exposure columns
  Buffer<std::uint64_t> groups;      ///< only if some row has one; see Dataset
  Buffer<std::uint32_t> left_out;    ///< the places of a table's rows that are not among these
  Levels kept;                       ///< per row, its cells that are to be copied, as CSV
  ValueType value_type = ValueType::ones;
  ValueRange range;
  std::uint64_t lines = 0;
  std::uint64_t repeated_ids = 0;
  DoubtfulLines blank_lines;                   ///< skipped, among rows without labels
  DoubtfulLines hashed_labels;                 ///< where a '#' at or in the label makes a comment of the features
  std::optional<std::uint64_t> promised_rows;  ///< from a first line of counts
  std::uint64_t counts_line = 0;
  bool labels_are_unspelled = false;  ///< from a binary file with too many to keep

  /// Leaves no rows, and keeps the memory.
  void clear();
  /// Sets the type and the range from the values.
  void classify_values();
  [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }
};

/// Parses a window from LineWindows. Only the first row of a file may be a line of counts. Throws TextFault.
void parse_rows(std::string_view text, RowStart start, bool may_start_with_counts, ParsedRows& rows);

/// Whether the window holds anything but blank lines and comments.
bool has_content(std::string_view text);

}  // namespace sparsefit
