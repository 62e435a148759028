#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "terms/term.hpp"

// CSV syntax. A quote is special only at the start of a cell, after any padding. On the flights table, libcsv takes
// longer for one pass than all of the reading and encoding does now.
namespace sparsefit {

constexpr std::size_t kLongestRecord = std::size_t{1} << 24;

using Cells = std::vector<std::string_view>;

struct Syntax {
  char delimiter = ',';
  bool has_backslashes = false;  ///< a quote in a quoted cell is \"
  /// How many cells a row may have, but for empty ones at its end. 0 until that is known.
  std::size_t least_cells = 0, most_cells = 0;
};

/// Tells the quotes that open a cell from those that mean nothing.
class Quotes {
 public:
  /// If the text `is_complete`, no line follows it that a cell could reach.
  Quotes(std::string_view text, const Syntax& syntax, bool is_complete)
      : text_(text), syntax_(syntax), is_complete_(is_complete) {}

  static constexpr std::size_t kOpen = std::string_view::npos;
  /// The place of the quote that closes this one, or kOpen. For a quote that means nothing, its own place.
  std::size_t closing_of(std::size_t opening);
  /// Whether the lines from one quote to the other look like rows, and not like one cell.
  [[nodiscard]] bool swallow_rows(std::size_t opening, std::size_t closing) const;

 private:
  [[nodiscard]] std::string_view line_at(std::size_t place) const;
  /// Whether it is a row when its quotes are taken as letters.
  [[nodiscard]] bool is_row(std::string_view line) const;

  std::string_view text_;
  const Syntax& syntax_;
  bool is_complete_;
  std::size_t judged_end_ = 0;  ///< of the last line that was tried as a row
  bool judged_row_ = false;
};

/// Splits whole lines into records, and takes the quotes and the padding off their cells.
class RecordSplitter {
 public:
  /// The cells point into the text or into `unquoted`.
  RecordSplitter(std::string_view text, const Syntax& syntax, Buffer<char>& unquoted);

  /// Skips blank lines. False at the end. Throws RowFault.
  bool next(Cells& cells);
  /// Goes on at the start of a later line.
  void skip_to(std::size_t position, std::uint64_t lines) {
    at_ = position;
    lines_ = lines;
  }
  /// From 0: where the last record started, and where the next may.
  [[nodiscard]] std::uint64_t line() const { return record_line_; }
  [[nodiscard]] std::uint64_t lines() const { return lines_; }
  [[nodiscard]] std::size_t position() const { return at_; }
  /// The last record as it was written.
  [[nodiscard]] std::string_view record() const { return text_.substr(record_start_, at_ - record_start_); }

 private:
  std::string_view read_cell();
  std::string_view read_quoted_cell();
  std::string_view unquote(std::string_view inside);
  void skip_to_end_of_cell();

  std::string_view text_;
  const Syntax& syntax_;
  Buffer<char>& unquoted_;
  Quotes quotes_;
  std::array<bool, 256> ends_cell_{};
  std::size_t at_ = 0;
  std::size_t record_start_ = 0;
  std::uint64_t record_line_ = 0;
  std::uint64_t lines_ = 0;
};

/// The bytes of these whole lines that are also whole records.
std::size_t whole_records(std::string_view text, const Syntax& syntax);

/// Whether some quoted cell has a \" that only Spark's way of quoting explains.
bool shows_backslashes(std::string_view text, char delimiter);

/// Throws RowFault at the first line that is binary or not UTF-8.
void check_text(std::string_view text);

}  // namespace sparsefit
