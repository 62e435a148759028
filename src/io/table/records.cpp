#include "io/table/records.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.hpp"
#include "base/words.hpp"
#include "io/text/typed_number.hpp"

namespace sparsefit {
namespace {

constexpr auto kAbsent = std::string_view::npos;

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
bool is_padding(char letter, char delimiter) { return (letter == ' ' || letter == '\t') && letter != delimiter; }

bool is_plain(char byte) { return static_cast<signed char>(byte) > ' '; }

constexpr std::ptrdiff_t kMaskBytes = 64;

/// A bit for each of the next 64 bytes that is the delimiter or a line end.
std::uint64_t find_ends(const char* text, char delimiter) {
  std::array<std::uint8_t, kMaskBytes> flags;
  for (std::size_t at = 0; at < flags.size(); ++at)
    flags[at] = static_cast<std::uint8_t>((text[at] == delimiter ? 1 : 0) | (text[at] == '\n' ? 1 : 0) |
                                          (text[at] == '\r' ? 1 : 0));
  std::uint64_t mask = 0;
  for (std::size_t first = 0; first < flags.size(); first += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &flags[first], sizeof eight);
    mask |= (eight * 0x0102'0408'1020'4080) >> 56 << first;  // gathers the bytes' lowest bits
  }
  return mask;
}

std::string_view unpadded(std::string_view cell) {
  if (cell.empty() || (is_plain(cell.front()) && is_plain(cell.back()))) return cell;
  for (std::size_t before = kAbsent; before != cell.size();) {
    before = cell.size();
    cell = trimmed(cell, " \t\r\n");
    for (const std::string_view blank : {"\xC2\xA0", "\xEF\xBB\xBF"}) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

/// The place of the quote that closes the one at `opening`, if there is one.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kAbsent && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

}  // namespace

RecordSplitter::RecordSplitter(std::span<char> text, char delimiter)
    : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter) {
  for (const char letter : {delimiter, '\n', '\r'}) ends_cell_[static_cast<unsigned char>(letter)] = true;
}

inline void RecordSplitter::skip_to_end_of_cell() {
  char* at = at_;
  while (!ends_cell_[static_cast<unsigned char>(*at)]) ++at;
  at_ = at;
}

std::string_view RecordSplitter::read_quoted_cell() {
  char* const start = at_;
  const std::size_t closing = closing_quote({start, end_}, 0);
  if (closing == kAbsent)
    throw TextFault{lines_, 1,
                    "a quote opens a cell, and none closes it within 16 MiB or the file. Close it, and double any "
                    "quote inside a quoted cell."};
  const std::string_view inside(start + 1, closing - 1);
  const std::uint64_t lines = count_lines(inside);
  at_ += closing + 1;
  skip_to_end_of_cell();
  if (!unpadded({start + closing + 1, at_}).empty()) {
    if (lines == 0) return {start, at_};  // plain text that begins with a quotation
    throw TextFault{lines_, 1,
                    "a quote opens a cell, and text follows the next one, on a later line. Close the cell, and double "
                    "any quote inside it."};
  }
  lines_ += lines;
  if (lines == 0 && inside.find('"') == kAbsent) return inside;
  char* out = start;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    if (inside[at] == '"' || inside.substr(at, 2) == "\r\n") ++at;
    *out++ = inside[at] == '\r' ? '\n' : inside[at];
  }
  return {start, out};
}

inline std::string_view RecordSplitter::read_cell() {
  while (is_padding(*at_, delimiter_)) ++at_;
  if (*at_ == '"') return read_quoted_cell();
  const char* start = at_;
  skip_to_end_of_cell();
  return {start, static_cast<std::size_t>(at_ - start)};
}

inline void RecordSplitter::read_plain_cells(Cells& cells) {
  const char delimiter = delimiter_;
  char* start = at_;
  for (char* block = start; end_ - block >= kMaskBytes; block += kMaskBytes) {
    for (std::uint64_t ends = find_ends(block, delimiter); ends != 0; ends &= ends - 1) {
      char* const end = block + std::countr_zero(ends);
      if (*end != delimiter || (end > start && (!is_plain(*start) || *start == '"' || !is_plain(end[-1])))) {
        at_ = start;
        return;
      }
      cells.emplace_back(start, static_cast<std::size_t>(end - start));
      start = end + 1;
    }
  }
  at_ = start;
}

bool RecordSplitter::next(Cells& cells) {
  while (at_ < end_) {
    record_line_ = lines_;
    const char* start = at_;
    cells.clear();
    do {
      if (*at_ != '"') read_plain_cells(cells);
      cells.push_back(unpadded(read_cell()));
    } while (*at_++ == delimiter_);
    if (at_[-1] == '\r' && at_ < end_ && *at_ == '\n') ++at_;
    ++lines_;
    if (static_cast<std::size_t>(at_ - start) > kLongestRecord)
      throw TextFault{record_line_, 1, "the row is longer than the limit of 16 MiB. Shorten its cells."};
    if (!std::ranges::all_of(cells, &std::string_view::empty)) return true;
  }
  return false;
}

std::size_t whole_records(std::string_view text, char delimiter) {
  std::size_t whole = 0;
  for (std::size_t outside = 0, at = text.find('"'); at != kAbsent; at = text.find('"', at + 1)) {
    std::size_t start = at;
    while (start > outside && is_padding(text[start - 1], delimiter)) --start;
    if (start > 0 && text[start - 1] != delimiter && !ends_line(text[start - 1])) continue;
    while (start > outside && !ends_line(text[start - 1])) --start;
    if (start > outside) whole = start;
    at = closing_quote(text, at);
    if (at == kAbsent) return whole;
    outside = at + 1;
  }
  return text.size();
}

std::uint64_t count_lines(std::string_view text) {
  constexpr std::size_t kBlock = 128;  // a byte holds its count, so the loop becomes vector code
  std::uint64_t lines = 0;
  std::string_view rest = text;
  for (; rest.size() >= kBlock; rest.remove_prefix(kBlock)) {
    std::uint8_t count = 0;
    for (std::size_t at = 0; at < kBlock; ++at) count += rest[at] == '\n' ? 1 : 0;
    lines += count;
  }
  lines += static_cast<std::uint64_t>(std::ranges::count(rest, '\n'));
  for (std::size_t at = text.find('\r'); at != kAbsent; at = text.find('\r', at + 1))
    lines += text.substr(at, 2) == "\r\n" ? 0 : 1;
  return lines;
}

void check_text(std::string_view text) {
  if (text.find('\0') == kAbsent && (is_ascii(text) || is_utf8(text))) return;
  for (std::uint64_t number = 0; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.find('\0') != kAbsent)
      throw TextFault{number, 1,
                      "binary content, not a table of text. Save a spreadsheet as CSV, and unpack an archive; for "
                      "UTF-16 without a byte-order mark, pass --encoding."};
    if (!is_utf8(line))
      throw TextFault{
          number, 1,
          quote(line) +
              ": the text is not UTF-8. Save it as UTF-8, or name its encoding, such as --encoding windows-1252."};
  }
}

}  // namespace sparsefit
