#include "io/delimited/header_search.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "io/stream/line_windows.hpp"
#include "io/table/column_names.hpp"

namespace sparsefit {
namespace {

/// The record that starts at `begin`, if it is a whole one.
std::optional<Heading> record_at(std::string_view text, std::size_t begin, char delimiter) {
  // A name may hold a few line ends. A title's stray quote must not reach far.
  constexpr int kMostLines = 20;
  const Syntax syntax{delimiter};
  std::string_view rest = text.substr(begin);
  for (int line = 0; line < kMostLines && !rest.empty(); ++line) {
    take_line(rest);
    const std::string_view record = text.substr(begin, text.size() - rest.size() - begin);
    if (whole_records(record, syntax) < record.size()) continue;
    Cells cells;
    Buffer<char> unquoted;
    try {
      if (!RecordSplitter(record, syntax, unquoted).next(cells)) return std::nullopt;
    } catch (const RowFault&) {
      return std::nullopt;
    }
    cells.resize(std::min(cells.size(), kMostColumns + 1));
    return Heading{{cells.begin(), cells.end()}, delimiter, 0, begin, begin + record.size()};
  }
  return std::nullopt;
}

/// Whether the later record is rather the header.
bool beats(const Heading& later, const Heading& best) {
  if (later.matches != best.matches) return later.matches > best.matches;
  const std::size_t width = best.filled();
  if (later.line == best.line || width <= 1) return later.filled() > width;
  // A title has a few commas at most, and a header may lack the name of an index.
  return later.filled() > width + 1;
}

bool has_value(const Cell& cell) { return cell.form == Form::date || (cell.form == Form::number && cell.unit.empty()); }

/// Places, years, doses or wavelengths, which may name columns.
bool is_series(std::span<const double> values) {
  constexpr std::size_t kTellingLength = 8;
  const bool ascends = std::ranges::adjacent_find(values, std::greater_equal<>()) == values.end();
  if (values.size() >= kTellingLength && (ascends || std::ranges::is_sorted(values, std::greater<>()))) return true;
  if (std::ranges::all_of(values,
                          [](double value) { return value >= 1800 && value <= 2200 && value == std::floor(value); }))
    return true;
  for (std::size_t at = 2; at < values.size(); ++at) {
    if (values[at] - values[at - 1] != values[1] - values[0]) return false;
  }
  return ascends && (values.size() > 2 || (values.size() == 2 && values[0] <= 1 && values[1] == values[0] + 1));
}

/// The other records of the same width, above it and some way below.
std::vector<Heading> neighbours_of(std::string_view text, const Heading& record) {
  constexpr std::size_t kMostNeighbours = 50;
  std::vector<Heading> all;
  for (std::string_view rest = text; all.size() < kMostNeighbours + record.line && !rest.empty();) {
    const std::size_t begin = text.size() - rest.size();
    const auto other = record_at(text, begin, record.delimiter);
    take_line(rest);
    if (other && other->cells.size() == record.cells.size() && other->cells != record.cells && other->end != record.end)
      all.push_back(*other);
  }
  return all;
}

}  // namespace

Heading find_header(std::string_view text, std::span<const std::string> wanted, std::string_view delimiters) {
  std::unordered_set<std::string> keys;
  for (const std::string& name : wanted) keys.insert(name_key(name));
  Heading best;
  std::string_view rest = text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  for (std::uint64_t line = 0; line <= kMostTitleLines && !rest.empty(); ++line, take_line(rest)) {
    for (const char mark : delimiters) {
      std::optional<Heading> found = record_at(text, text.size() - rest.size(), mark);
      if (!found) continue;
      found->line = line;
      std::unordered_set<const std::string*> met;
      for (const std::string& cell : found->cells) {
        if (const auto key = keys.find(folded(cell)); key != keys.end()) met.insert(&*key);
      }
      found->matches = met.size();
      if (beats(*found, best)) best = std::move(*found);
    }
    // No title has three of the names, so the rows need not be looked at.
    if (best.matches >= 3 && best.matches == keys.size()) break;
  }
  return best;
}

bool is_data(std::string_view text, const Heading& record) {
  constexpr std::size_t kTellingRowsPerWord = 5;
  const std::vector<Heading> rows = neighbours_of(text, record);
  const CellParser parser;
  std::vector<double> values;
  std::size_t recurring = 0;
  for (std::size_t place = 0; place < record.cells.size(); ++place) {
    const std::string& name = record.cells[place];
    const Cell cell = parser.read(name);
    const auto below = static_cast<std::size_t>(
        std::ranges::count_if(rows, [&](const Heading& row) { return has_value(parser.read(row.cells[place])); }));
    std::set<std::string_view> others;
    for (const Heading& row : rows) others.insert(row.cells[place]);
    // A name stands above numbers, or above a few words that recur as it does not.
    const bool is_unlike =
        2 * below > rows.size() || (rows.size() >= kTellingRowsPerWord * others.size() && !others.contains(name));
    if (cell.form == Form::word && !rows.empty() && is_unlike) return false;
    if (has_value(cell) && below > 0) values.push_back(cell.value);
    recurring += !name.empty() && others.contains(name) ? 1 : 0;
  }
  const auto above = std::ranges::count_if(
      rows, [&](const Heading& row) { return row.begin < record.begin && row.filled() >= record.filled(); });
  if (above >= 3 && record.cells.size() > 1) return true;
  return values.empty() ? 2 * recurring > record.cells.size() : !is_series(values);
}

std::string advise_on_table(std::string_view text) {
  if (!is_utf8(text.substr(0, text.find('\n'))) || text.find('\0') != std::string_view::npos) return {};
  const Heading header = find_header(text, {}, kUsualDelimiters);
  const auto is_pair = [](const std::string& cell) {
    const std::size_t colon = cell.rfind(':');
    return colon != std::string::npos && parse_number(cell.substr(colon + 1, cell.find(' ', colon) - colon - 1));
  };
  if (header.filled() < 2 || std::ranges::any_of(header.cells, is_pair)) return {};
  if (is_data(text, header)) return " To train on a table, pass ‹target›." + std::string(kAdviceWithoutHeader);
  return fmt::format(" To train on a table, pass ‹target› with one of its columns: {}.",
                     ColumnNames(header.cells).listing());
}

}  // namespace sparsefit
