#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "io/libsvm/row_parser.hpp"

// CSV syntax. A quote is special only at the start of a cell, after any padding. On the flights table, libcsv
// takes 0.29 s for each of the two passes, which together is half the time of the fit.
namespace sparsefit {

constexpr std::size_t kLongestRecord = std::size_t{1} << 24;
constexpr std::size_t kMostColumns = 100'000;

using Cells = std::vector<std::string_view>;

/// Splits whole lines into records. It unquotes cells in place, and takes the padding off them.
class RecordSplitter {
 public:
  RecordSplitter(std::span<char> text, char delimiter);

  /// Skips rows whose cells are all empty. False at the end. Throws TextFault.
  bool next(Cells& cells);
  /// From 0: where the last record started, and where the next may.
  [[nodiscard]] std::uint64_t line() const { return record_line_; }
  [[nodiscard]] std::uint64_t lines() const { return lines_; }
  [[nodiscard]] const char* position() const { return at_; }

 private:
  /// Takes the cells before the row's last, as long as they have neither quotes nor padding.
  void read_plain_cells(Cells& cells);
  std::string_view read_cell();
  std::string_view read_quoted_cell();
  void skip_to_end_of_cell();

  char* at_;
  char* end_;
  char delimiter_;
  std::array<bool, 256> ends_cell_{};
  std::uint64_t record_line_ = 0;
  std::uint64_t lines_ = 0;
};

/// The bytes of these whole lines that are also whole records.
std::size_t whole_records(std::string_view text, char delimiter);

std::uint64_t count_lines(std::string_view text);

/// Throws TextFault at the first line that is binary or not UTF-8.
void check_text(std::string_view text);

}  // namespace sparsefit
