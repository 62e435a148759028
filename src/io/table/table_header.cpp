#include "io/table/table_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/words.hpp"
#include "io/table/records.hpp"
#include "io/text/typed_number.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostListed = 50;

std::string list_columns(const TableHeader& header) {
  std::string text;
  std::size_t count = 0;
  for (const std::string& name : header.names()) {
    if (!name.empty() && count++ < kMostListed) text += (text.empty() ? "" : ", ") + printable(name.substr(0, 100));
  }
  return count > kMostListed ? fmt::format("{} and {} more", text, count - kMostListed) : text;
}

/// The record that starts the text, if it is a whole one.
std::optional<TableHeader> first_record(std::string_view text, char delimiter) {
  // A name may hold a few line ends. A title's stray quote must not reach far.
  constexpr int kMostLines = 20;
  std::string_view rest = text;
  for (int line = 0; line < kMostLines && !rest.empty(); ++line) {
    take_line(rest);
    std::string record(text.substr(0, text.size() - rest.size()));
    if (whole_records(record, delimiter) < record.size()) continue;
    Cells cells;
    try {
      if (!RecordSplitter(record, delimiter).next(cells)) return std::nullopt;
    } catch (const TextFault&) {
      return std::nullopt;
    }
    std::vector<std::string> names;
    cells.resize(std::min(cells.size(), kMostColumns + 1));
    for (const std::string_view cell : cells) names.push_back(is_ascii(cell) ? std::string(cell) : composed(cell));
    TableHeader header(std::move(names));
    header.delimiter = delimiter;
    header.end = record.size();
    return header;
  }
  return std::nullopt;
}

std::size_t named_columns(const TableHeader& header) {
  return header.names().size() - static_cast<std::size_t>(std::ranges::count(header.names(), ""));
}

/// Whether the later record is rather the header.
bool beats(const TableHeader& later, const TableHeader& best) {
  if (later.matches != best.matches) return later.matches > best.matches;
  const std::size_t width = named_columns(best);
  if (later.line == best.line || width <= 1) return named_columns(later) > width;
  // A title has a few commas at most, and a header may lack the name of an index.
  return named_columns(later) > width + 1;
}

}  // namespace

TableHeader::TableHeader(std::vector<std::string> names) : names_(std::move(names)) {
  for (std::size_t at = 0; at < names_.size(); ++at) {
    if (names_[at].empty()) continue;
    if (!exact_.emplace(names_[at], at).second) repeated_ = names_[at];
    folded_.emplace(folded(names_[at]), at);
  }
}

std::optional<std::size_t> TableHeader::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const std::string key = folded(trimmed(name));
  return folded_.count(key) == 1 ? std::optional(folded_.find(key)->second) : std::nullopt;
}

std::string TableHeader::advise_on(const std::string& name) const {
  if (exact_.empty()) return "The file has no header line. Check that it is complete.";
  const std::vector<std::string_view> candidates(names_.begin(), names_.end());
  const auto near = nearest(name, candidates);
  return fmt::format("{}The columns are {}.{}", near ? "Did you mean " + quote(*near) + "? " : "", list_columns(*this),
                     names_.size() == 1 ? " If that is not the header, add one, or pass --delimiter." : "");
}

TableHeader find_header(std::string_view text, std::span<const std::string> wanted, char delimiter) {
  const std::string delimiters = delimiter == 0 ? ",;\t|" : std::string(1, delimiter);
  TableHeader best;
  std::string_view rest = text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  for (std::uint64_t line = 0; line < kMostTitleLines && !rest.empty(); ++line, take_line(rest)) {
    for (const char mark : delimiters) {
      std::optional<TableHeader> found = first_record(rest, mark);
      if (!found) continue;
      found->line = line;
      found->end += text.size() - rest.size();
      found->matches = static_cast<std::size_t>(
          std::ranges::count_if(wanted, [&](const std::string& name) { return found->find(name).has_value(); }));
      if (beats(*found, best)) best = std::move(*found);
    }
    // No title has three of the names, so the rows need not be looked at.
    if (best.matches >= 3 && best.matches == wanted.size()) break;
  }
  return best;
}

std::string advise_on_table(std::string_view text) {
  if (!is_utf8(text.substr(0, text.find('\n'))) || text.find('\0') != std::string_view::npos) return {};
  const TableHeader header = find_header(text, {}, 0);
  const auto is_name = [](const std::string& name) {
    const std::size_t colon = name.rfind(':');
    return !parse_number(colon == std::string::npos ? name : name.substr(colon + 1, name.find(' ', colon) - colon - 1));
  };
  if (named_columns(header) < 2 || 2 * std::ranges::count_if(header.names(), is_name) <= std::ssize(header.names()))
    return {};
  return fmt::format(" To train on a table, pass --target with one of its columns: {}.", list_columns(header));
}

}  // namespace sparsefit
