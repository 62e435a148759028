#include "io/delimited/table_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{1} << 17;

/// The whole lines that start within kSampleBytes, and at least three.
std::string_view sample_of(std::string_view text) {
  std::string_view rest = text;
  for (int line = 0; line < 3; ++line) take_line(rest);
  if (text.size() - rest.size() < kSampleBytes) {
    rest = text.substr(std::min(kSampleBytes, text.size()));
    take_line(rest);
  }
  return text.substr(0, text.size() - rest.size());
}

/// The names of columns that have only places: the model's, perhaps but for its target, or else 1, 2 and so on.
std::vector<std::string> names_by_place(std::size_t count, const Encoding* model) {
  std::vector<std::string> names;
  if (model != nullptr) {
    for (const Column& column : model->columns) names.push_back(column.name);
    if (names.size() == count + 1) std::erase(names, model->duties[kTarget]);
    if (names.size() == count) return names;
    names.clear();
  }
  for (std::size_t place = 1; place <= count; ++place) names.push_back(std::to_string(place));
  return names;
}

/// For a model of a table without a header: whether this file has one after all.
bool shows_header(std::string_view text, const Heading& first, const Encoding& model) {
  const std::vector<std::string> names = names_by_place(first.cells.size(), &model);
  const CellParser parser = model.parser();
  std::size_t words = 0;
  std::size_t numbers = 0;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const auto at = parse_id(names[place]).value_or(0) - 1;
    if (at >= model.columns.size() || model.columns[at].role != Role::numeric || model.columns[at].format.takes_words)
      continue;
    ++(parser.read(first.cells[place]).form == Form::word ? words : numbers);
  }
  // The places themselves are a header where the next row has a word under one.
  const auto second = find_header(text.substr(first.end), {}, {&first.delimiter, 1}).cells;
  const bool has_word =
      std::ranges::any_of(second, [&](const std::string& cell) { return parser.read(cell).form == Form::word; });
  return (words > 0 && numbers == 0) || (first.cells == names && has_word);
}

/// Without names to go by, the delimiter is the first that nearly all lines have equally often. Commas come last, since
/// they also stand in numbers and in text.
std::string steady_delimiter(std::string_view sample, std::string candidates) {
  std::ranges::stable_partition(candidates, [](char mark) { return mark != ','; });
  for (const char mark : candidates) {
    std::map<std::ptrdiff_t, std::size_t> lines_by_count;
    std::size_t lines = 0;
    for (std::string_view rest = sample; !rest.empty();) {
      const std::string_view line = take_line(rest);
      lines += line.empty() ? 0 : 1;
      if (const auto count = std::ranges::count(line, mark); count > 0) ++lines_by_count[count];
    }
    if (std::ranges::any_of(lines_by_count, [&](const auto& entry) { return 5 * entry.second >= 4 * lines; }))
      return {mark};
  }
  return candidates;
}

class StartReader {
 public:
  StartReader(LineWindows& windows, const Expected& expected, const Dialect& dialect, Buffer<char>& text)
      : windows_(windows), expected_(expected), text_(text) {
    const Dialect remembered = expected.model == nullptr ? Dialect() : expected.model->dialect;
    if (dialect.delimiter != 0) {
      delimiters_ = dialect.delimiter;
    } else if (remembered.delimiter != 0) {
      delimiters_.insert(0, 1, remembered.delimiter);
    }
    is_stated_bare_ = dialect.has_no_header;
    is_bare_ = dialect.has_no_header || remembered.has_no_header;
  }

  TableStart run() {
    Heading heading = find_first_record();
    TableStart start;
    bool has_header = !is_bare_;
    std::string advice;
    if (is_bare_) {
      has_header = !is_stated_bare_ && shows_header(text(), heading, *expected_.model);
    } else if (const bool is_known = expected_.model != nullptr && heading.matches > 0;
               !is_known && is_data(sample_of(text()), heading)) {
      const Heading first = find_header(sample_of(text()), {}, delimiters_);
      if (heading.matches > 0 && (first.begin == heading.begin || is_data(sample_of(text()), first)))
        throw RowFault{
            heading.line,
            fmt::format(
                "{} is on a line that looks like a row of data, and not like a header.{} If it is the header, give "
                "a column of numbers a name in words.",
                quote(expected_.names[0]), kAdviceWithoutHeader)};
      if (heading.matches == 0) advice = kAdviceWithoutHeader;
      heading = first;
    }
    if (heading.cells.size() == 1) advice = " If that is not the header, add one, or pass ‹delimiter›.";
    const std::size_t end = has_header ? heading.end : heading.begin;
    start.header_line = heading.line;
    start.lines = count_lines(text().substr(0, end));
    text_ = Buffer<char>(std::span<const char>(text().substr(end)));
    while (sample_of(text()).size() == text_.size() && (text_.empty() || !windows_.would_wait()) && read_more()) {
    }
    start.sample_bytes = sample_of(text()).size();
    check_sample(start.lines);
    start.layout = RowLayout(heading, has_header, sample_of(text()));
    if (is_bare_) start.layout.names = names_by_place(start.layout.names.size(), expected_.model);
    start.names = ColumnNames(start.layout.names, advice);
    start.has_wanted_names = heading.matches > 0;
    return start;
  }

 private:
  [[nodiscard]] std::string_view text() const { return {text_.data(), text_.size()}; }

  bool read_more() {
    if (!windows_.next(fresh_)) return false;
    text_.append(fresh_);
    return true;
  }

  void check_sample(std::uint64_t lines_before) const {
    try {
      check_text(sample_of(text()));
    } catch (RowFault& fault) {
      fault.line += lines_before;
      throw;
    }
  }

  Heading find_first_record() {
    const std::span<const std::string> wanted = is_bare_ ? std::span<const std::string>() : expected_.names;
    for (bool has_more = true;;) {
      // A title may hold a name too, but on a pipe the rows must not wait for a better line.
      const std::size_t before = text_.size();
      do {
        has_more = read_more();
      } while (has_more && !windows_.would_wait() &&
               (text_.size() < 2 * before || sample_of(text()).size() == text_.size()));
      const std::string_view seen = before == 0 ? sample_of(text()) : text();
      check_text(seen);
      Heading heading = find_header(seen, wanted, is_bare_ ? steady_delimiter(seen, delimiters_) : delimiters_);
      const bool is_likely = 2 * heading.matches >= wanted.size() &&
                             (heading.cells.size() > 1 || (heading.end > 0 && windows_.would_wait()));
      if (is_likely || (!has_more && seen.size() == text_.size()) || count_lines(seen) > kMostTitleLines ||
          seen.size() > kLongestRecord)
        return heading;
    }
  }

  LineWindows& windows_;
  const Expected& expected_;
  Buffer<char>& text_;
  Buffer<char> fresh_;
  std::string delimiters_{kUsualDelimiters};
  bool is_bare_, is_stated_bare_;
};

}  // namespace

TableStart read_table_start(LineWindows& windows, const Expected& expected, const Dialect& dialect,
                            Buffer<char>& text) {
  return StartReader(windows, expected, dialect, text).run();
}

}  // namespace sparsefit
