#include "io/table/table_file.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/rows/window_pipeline.hpp"

namespace sparsefit {

TableFile::TableFile(const std::string& path, std::span<const std::string> wanted, const ReadOptions& options,
                     const StreamCopy* copy)
    : name_(display_name(path)),
      windows_(open_text(path, options.table.dialect.encoding, copy), options.window_bytes, options.is_prompt,
               kLongestRecord) {
  try {
    read_header(wanted, options.table.dialect.delimiter);
  } catch (const BrokenStream& broken) {
    fail(1 + count_lines(pending_), broken.reason);
  } catch (const TextFault& fault) {
    fail(1 + fault.line, fault.message);
  }
  const std::vector<std::string>& names = header_.names();
  if (names.size() > kMostColumns)
    fail(1 + header_.line,
         fmt::format("more than the limit of {}. Write such data as libsvm text.", counted(kMostColumns, "column")));
  if (header_.matches > 0 && !header_.repeated().empty())
    fail(1 + header_.line, fmt::format("two columns are named {}. Rename one.", quote(header_.repeated())));
  least_cells_ = names.size();
  while (least_cells_ > 0 && names[least_cells_ - 1].empty()) --least_cells_;
  line_ += count_lines(std::string_view(pending_).substr(0, header_.end));
  pending_.erase(0, header_.end);
}

void TableFile::read_header(std::span<const std::string> wanted, char delimiter) {
  for (Buffer<char> text; windows_.next(text);) {
    pending_.append(text.begin(), text.end());
    check_text(pending_);
    header_ = find_header(pending_, wanted, delimiter);
    // A title may hold a name too, but on a pipe the rows must not wait for a better line.
    const bool is_likely =
        2 * header_.matches >= wanted.size() && (header_.names().size() > 1 || windows_.would_wait());
    if (is_likely || count_lines(pending_) >= kMostTitleLines || pending_.size() > kLongestRecord) return;
  }
}

void TableFile::fail(std::uint64_t line, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", name_, line, message));
}

std::size_t TableFile::place_of(const std::string& column, std::string_view asker) const {
  if (const auto place = header_.find(column)) return *place;
  fail(1 + header_.line, fmt::format("there is no column {}{}. {}", quote(column), asker, header_.advise_on(column)));
}

void TableFile::for_each_row(std::span<char> text, const RowHandler& take) const {
  const std::vector<std::string>& names = header_.names();
  RecordSplitter splitter(text, header_.delimiter);
  for (Cells cells; splitter.next(cells);) {
    if (cells.size() < least_cells_) {
      throw TextFault{
          splitter.line(), 1,
          fmt::format("the row has {}, but the header has {}, so the column {} is lacking. Fill the row, or remove it.",
                      counted(cells.size(), "cell"), least_cells_, quote(names[cells.size()]))};
    }
    if (cells.size() > names.size()) {
      throw TextFault{splitter.line(), 1,
                      fmt::format("the row has {}, but the header has {}, and ends with the column {}. Put quotes "
                                  "around any cell that holds a {}.",
                                  counted(cells.size(), "cell"), names.size(), quote(names.back()),
                                  quote({&header_.delimiter, 1}))};
    }
    // Files that were joined end to end repeat their header.
    if (least_cells_ < 2 || !std::ranges::equal(cells, names)) take(cells, splitter.line());
  }
}

void TableFile::peek(const RowHandler& take) const {
  std::string text = pending_.substr(0, whole_records(pending_, header_.delimiter));
  try {
    for_each_row(text, take);
  } catch (const TextFault&) {
    return;
  }
}

TableWindow* TableFile::fill() {
  if (failed_) return nullptr;
  const std::size_t index = filled_++ % slots_.size();
  TableWindow& window = slots_[index];
  window.slot = index;
  window.file = name_;
  window.fault.reset();
  window.text.clear();
  try {
    std::size_t whole = whole_records(pending_, header_.delimiter);
    while (whole == 0) {
      // What is left at the end, or is too long, has an open quote, which the splitter reports.
      if (pending_.size() > kLongestRecord || !windows_.next(window.text)) {
        whole = pending_.size();
        failed_ = true;
        break;
      }
      pending_.append(window.text.data(), window.text.size());
      whole = whole_records(pending_, header_.delimiter);
    }
    if (whole == 0) return nullptr;
    window.text.clear();
    window.text.append({pending_.data(), whole});
    pending_.erase(0, whole);
    window.bytes_before = std::exchange(bytes_, bytes_ + whole);
  } catch (const BrokenStream& broken) {
    window.fault = {count_lines(pending_), 1, broken.reason};
    failed_ = true;
  }
  return &window;
}

void TableFile::read(const Handler& prepare, const Handler& consume) {
  const auto parse = [&](TableWindow* window, std::size_t worker) {
    if (window->fault) return;
    window->worker = worker;
    const std::string_view text(window->text.data(), window->text.size());
    window->lines = count_lines(text);
    try {
      check_text(text);
      prepare(*window);
    } catch (const TextFault& fault) {
      window->fault = fault;
    }
  };
  run_windows(*this, parse, [&](TableWindow* window) {
    if (window->fault) fail(line_ + window->fault->line, window->fault->message);
    window->first_line = std::exchange(line_, line_ + window->lines);
    consume(*window);
  });
}

}  // namespace sparsefit
