#include "io/delimited/records.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/words.hpp"
#include "cells/number_cell.hpp"
#include "io/stream/line_windows.hpp"

namespace sparsefit {
namespace {

constexpr auto kNone = std::string_view::npos;

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
bool is_padding(char letter, char delimiter) { return (letter == ' ' || letter == '\t') && letter != delimiter; }

/// Whether only padding is between the quote and the start of its cell, which is not before `from`.
bool starts_cell(std::string_view text, std::size_t from, std::size_t quote, char delimiter) {
  while (quote > from && is_padding(text[quote - 1], delimiter)) --quote;
  return quote == 0 || text[quote - 1] == delimiter || ends_line(text[quote - 1]);
}

std::size_t next_lone_quote(std::string_view text, std::size_t opening, bool has_backslashes) {
  for (std::size_t at = opening + 1;; at += 2) {
    at = has_backslashes ? text.find_first_of("\"\\", at) : text.find('"', at);
    if (at == kNone || (text[at] == '"' && text.substr(at + 1, 1) != "\"")) return at;
  }
}

/// Per cell, with quotes as letters: n for a number, s for text with spaces, and w for a word or the `free` cell.
std::string pattern_of(std::string_view line, char delimiter, std::size_t free) {
  std::string pattern;
  for (const std::string& text : split(line, delimiter)) {
    Cell cell;
    const bool is_free = pattern.size() == free;
    pattern += !is_free && read_number(text, cell) ? 'n' : (!is_free && text.find(' ') != kNone ? 's' : 'w');
  }
  return pattern;
}

}  // namespace

std::string_view Quotes::line_at(std::size_t place) const {
  std::string_view rest = text_.substr(text_.find_last_of("\r\n", place) + 1);
  return take_line(rest);
}

bool Quotes::is_row(std::string_view line) const {
  const auto cells_in = [&](std::string_view text) {
    return 1 + static_cast<std::size_t>(std::ranges::count(text, syntax_.delimiter));
  };
  return cells_in(line) >= std::max<std::size_t>(syntax_.least_cells, 2) &&
         cells_in(line.substr(0, line.find_last_not_of(syntax_.delimiter) + 1)) <= syntax_.most_cells;
}

std::size_t Quotes::closing_of(std::size_t opening) {
  const std::size_t closing = next_lone_quote(text_, opening, syntax_.has_backslashes);
  // Most programs write tabs without any quoting. A quote there is a letter if the rows are whole without it.
  if (syntax_.delimiter != '\t' || syntax_.most_cells == 0) return closing;
  if (closing != kOpen && text_.substr(opening, closing - opening).find_first_of("\t\r\n") == kNone) return closing;
  if (opening >= judged_end_) {
    const std::string_view line = line_at(opening);
    judged_end_ = static_cast<std::size_t>(line.end() - text_.begin());
    judged_row_ = is_row(line);
  }
  if (!judged_row_) return closing;
  if (closing < judged_end_) return opening;
  const std::size_t next = text_.find_first_not_of("\r\n", judged_end_);
  return (next == kNone ? is_complete_ : is_row(line_at(next))) ? opening : closing;
}

bool Quotes::swallow_rows(std::size_t opening, std::size_t closing) const {
  constexpr std::size_t kTellingLines = 5;
  const std::string_view first = line_at(opening);
  if (!is_row(first) || text_.substr(opening + 1, closing - opening - 1).find('"') != kNone) return false;
  const auto own = static_cast<std::size_t>(std::count(first.begin(), text_.begin() + opening, syntax_.delimiter));
  const std::string pattern = pattern_of(first, syntax_.delimiter, own);
  std::size_t lines = 0;
  std::size_t alike = 0;
  for (std::string_view rest = text_.substr(static_cast<std::size_t>(first.data() - text_.data()));
       rest.data() <= &text_[closing];) {
    const std::string_view line = take_line(rest);
    if (line.empty()) continue;
    const std::string other = pattern_of(line, syntax_.delimiter, own);
    if (other.size() != pattern.size()) return false;
    alike += other == pattern ? 1 : 0;
    ++lines;
  }
  const bool are_telling = pattern.find('n') != kNone || (lines >= 3 && pattern.find('s') == kNone);
  if (lines < kTellingLines) return are_telling && alike == lines;
  return pattern.size() > 2 || (are_telling && 2 * alike > lines);
}

RecordSplitter::RecordSplitter(std::string_view text, const Syntax& syntax, Buffer<char>& unquoted)
    : text_(text), syntax_(syntax), unquoted_(unquoted), quotes_(text, syntax, true) {
  unquoted_.clear();
  for (const char letter : {syntax.delimiter, '\n', '\r'}) ends_cell_[static_cast<unsigned char>(letter)] = true;
}

inline void RecordSplitter::skip_to_end_of_cell() {
  const char* at = &text_[at_];
  while (!ends_cell_[static_cast<unsigned char>(*at)]) ++at;
  at_ = static_cast<std::size_t>(at - text_.data());
}

std::string_view RecordSplitter::unquote(std::string_view inside) {
  unquoted_.reserve(text_.size());  // so that no cell moves
  const std::size_t start = unquoted_.size();
  for (std::size_t at = 0; at < inside.size(); ++at) {
    const std::string_view pair = inside.substr(at, 2);
    if (pair == "\"\"" || pair == "\r\n" || (syntax_.has_backslashes && (pair == "\\\"" || pair == "\\\\"))) ++at;
    unquoted_.push_back(inside[at] == '\r' ? '\n' : inside[at]);
  }
  return {unquoted_.data() + start, unquoted_.size() - start};
}

std::string_view RecordSplitter::read_quoted_cell() {
  const std::size_t opening = at_;
  const std::size_t closing = quotes_.closing_of(opening);
  if (closing == Quotes::kOpen)
    throw RowFault{lines_,
                   "a quote opens a cell, and none closes it within 16 MiB or the file. Close it, and double any "
                   "quote inside a quoted cell."};
  at_ = closing + 1;
  skip_to_end_of_cell();
  const std::string_view whole = text_.substr(opening, at_ - opening);
  if (closing == opening) return whole;
  const std::string_view inside = text_.substr(opening + 1, closing - opening - 1);
  const bool is_simple =
      std::ranges::none_of(inside, [](char byte) { return byte == '"' || byte == '\\' || ends_line(byte); });
  const std::uint64_t lines = is_simple ? 0 : count_lines(inside);
  if (!unpadded(text_.substr(closing + 1, at_ - closing - 1)).empty()) {
    if (lines == 0) return whole;  // plain text that begins with a quotation
    throw RowFault{lines_,
                   "a quote opens a cell, and text follows the next one, on a later line. Close the cell, and double "
                   "any quote inside it."};
  }
  if (lines > 0 && quotes_.swallow_rows(opening, closing))
    throw RowFault{lines_,
                   "a quote opens a cell, and the next one, " + counted(lines, "line") +
                       " on, would close it, but those lines look like rows. Put each of the two cells in quotes, and "
                       "double the quote inside it."};
  lines_ += lines;
  return is_simple ? inside : unquote(inside);
}

inline std::string_view RecordSplitter::read_cell() {
  while (is_padding(text_[at_], syntax_.delimiter)) ++at_;
  if (text_[at_] == '"') return read_quoted_cell();
  const std::size_t start = at_;
  skip_to_end_of_cell();
  return {&text_[start], at_ - start};
}

bool RecordSplitter::next(Cells& cells) {
  while (at_ < text_.size()) {
    record_line_ = lines_;
    record_start_ = at_;
    cells.clear();
    do {
      cells.push_back(unpadded(read_cell()));
    } while (text_[at_++] == syntax_.delimiter);
    if (text_.substr(at_ - 1, 2) == "\r\n") ++at_;
    ++lines_;
    if (at_ - record_start_ > kLongestRecord)
      throw RowFault{record_line_, "the row is longer than the limit of 16 MiB. Shorten its cells."};
    if (cells.size() > 1 || !unpadded(record()).empty()) return true;
  }
  return false;
}

std::size_t whole_records(std::string_view text, const Syntax& syntax) {
  Quotes quotes(text, syntax, false);
  std::size_t whole = 0;
  for (std::size_t outside = 0, at = text.find('"'); at != kNone; at = text.find('"', at + 1)) {
    if (!starts_cell(text, outside, at, syntax.delimiter)) continue;
    std::size_t start = at;
    while (start > outside && !ends_line(text[start - 1])) --start;
    if (start > outside) whole = start;
    at = quotes.closing_of(at);
    if (at == Quotes::kOpen) return whole;
    outside = at + 1;
  }
  return text.size();
}

bool shows_backslashes(std::string_view text, char delimiter) {
  if (text.find("\\\"") == kNone) return false;
  for (std::size_t at = text.find('"'); at != kNone; at = text.find('"', at + 1)) {
    if (!starts_cell(text, 0, at, delimiter)) continue;
    at = next_lone_quote(text, at, false);
    if (at == kNone) break;
    if (text[at - 1] == '\\' && text[at + 1] != delimiter && !ends_line(text[at + 1])) return true;
  }
  return false;
}

void check_text(std::string_view text) {
  if (text.find('\0') == kNone && (is_ascii(text) || is_utf8(text))) return;
  for (std::uint64_t number = 0; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.find('\0') != kNone)
      throw RowFault{number,
                     "binary content, not a table of text. Save a spreadsheet as CSV, and unpack an archive; for "
                     "UTF-16 without a byte-order mark, pass ‹encoding›."};
    if (!is_utf8(line))
      throw RowFault{
          number,
          quote(line) +
              ": the text is not UTF-8. Save it as UTF-8, or name its encoding, such as ‹encoding› windows-1252."};
  }
}

}  // namespace sparsefit
