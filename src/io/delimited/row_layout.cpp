#include "io/delimited/row_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.hpp"

namespace sparsefit {
namespace {

std::size_t filled_length(std::span<const std::string_view> cells) {
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells.size();
}

/// The shapes of a file's first rows.
struct Shapes {
  std::size_t rows = 0;
  std::map<std::size_t, std::size_t> by_cells, by_filled_length;
  bool first_cells_differ = true;
  bool first_cells_are_quoted = true;

  Shapes(std::string_view sample, const Syntax& syntax) {
    Buffer<char> unquoted;
    RecordSplitter splitter(sample.substr(0, whole_records(sample, syntax)), syntax, unquoted);
    std::unordered_set<std::string_view> first_cells;
    try {
      for (Cells cells; splitter.next(cells);) {
        if (filled_length(cells) == 0) continue;
        ++rows;
        ++by_cells[cells.size()];
        ++by_filled_length[filled_length(cells)];
        first_cells_differ = first_cells_differ && first_cells.insert(cells[0]).second;
        first_cells_are_quoted = first_cells_are_quoted && splitter.record().starts_with('"');
      }
    } catch (const RowFault&) {
      return;  // reading reports it
    }
  }

  /// R writes no cell in the header for the names of the rows. A cell's unquoted comma would look the same, but R
  /// quotes those names.
  [[nodiscard]] bool have_row_names(std::size_t names, char delimiter) const {
    return by_cells.size() == 1 && by_cells.contains(names + 1) && by_filled_length.contains(names + 1) &&
           first_cells_differ && (delimiter != ',' || first_cells_are_quoted);
  }

  /// A row may leave out the last cells that rows often have empty.
  [[nodiscard]] std::size_t least_cells(std::size_t names) const {
    const std::size_t often = std::min(rows, std::max<std::size_t>(3, rows / 20));
    std::size_t shorter = 0;
    for (const auto& [length, count] : by_filled_length) {
      shorter += count;
      if (shorter >= often) return std::min(length, names);
    }
    return names;
  }
};

}  // namespace

RowLayout::RowLayout(const Heading& heading, bool has_header, std::string_view sample) : names(heading.cells) {
  if (has_header) header = names;
  const std::size_t named = has_header ? filled_length(Cells(names.begin(), names.end())) : names.size();
  syntax = {heading.delimiter, shows_backslashes(sample, heading.delimiter), named, names.size()};
  const Shapes shapes(sample, syntax);
  if (has_header && shapes.have_row_names(names.size(), heading.delimiter)) {
    names.insert(names.begin(), "");
    syntax.least_cells = syntax.most_cells = names.size();
  } else {
    syntax.least_cells = shapes.least_cells(named);
  }
  const auto commonest = std::ranges::max_element(shapes.by_cells, {}, [](const auto& entry) { return entry.second; });
  usual_cells = std::max(names.size(), commonest == shapes.by_cells.end() ? 0 : commonest->first);
}

bool RowLayout::fits(const Cells& cells) const {
  const std::size_t filled = filled_length(cells);
  return filled == 0 || (cells.size() >= syntax.least_cells && filled <= names.size());
}

RowFault RowLayout::misfit(const Cells& cells, const RecordSplitter& splitter) const {
  const std::size_t filled = filled_length(cells);
  std::string remedy;
  if (splitter.record().find("\\\"") != std::string_view::npos) {
    remedy = "A backslash stands before a quote here, but not in the first rows. Double such quotes instead.";
  } else if (filled <= names.size()) {
    remedy = fmt::format(
        "If its cells from the column {} on are empty, add {} to its end. If it was cut, complete or remove it, or put "
        "quotes around a cell with a line end.",
        quote(names[cells.size()]), quote(std::string(names.size() - cells.size(), syntax.delimiter)));
  } else {
    remedy = fmt::format("Put quotes around any cell that holds a {}.{}", quote({&syntax.delimiter, 1}),
                         filled == names.size() + 1 && !header.empty()
                             ? " If all rows start with a row name, start the header with an empty cell."
                             : "");
  }
  return RowFault{splitter.line(), fmt::format("the row has {}, but the {} has {}, and ends with the column {}. {}",
                                               counted(cells.size(), "cell"), header.empty() ? "first row" : "header",
                                               names.size(), quote(names.back()), remedy)};
}

}  // namespace sparsefit
