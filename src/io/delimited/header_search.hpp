#pragma once

#include <algorithm>
#include <string>

#include "io/delimited/records.hpp"
#include "io/table/source.hpp"

namespace sparsefit {

/// A table's header comes after so many lines at most.
constexpr std::size_t kMostTitleLines = 100;

/// A record among a file's first lines.
struct Heading {
  std::vector<std::string> cells;
  char delimiter = ',';
  std::uint64_t line = 0;  ///< from 0
  std::size_t begin = 0, end = 0;
  std::size_t matches = 0;

  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ""));
  }
};

/// The first record of these whole lines that has the most of the wanted names, under any of the delimiters. If none
/// has any, it is the first that is as wide as the widest.
Heading find_header(std::string_view text, std::span<const std::string> wanted, std::string_view delimiters);

/// Whether the record is like the rows around it, and so no header.
bool is_data(std::string_view text, const Heading& record);

constexpr std::string_view kAdviceWithoutHeader =
    " If the table has no header, pass ‹no_header›, and name the columns by their places, from 1.";

/// For text that failed as libsvm data: a sentence that lists its columns, if it looks like a table.
std::string advise_on_table(std::string_view text);

}  // namespace sparsefit
