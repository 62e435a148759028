#include "io/delimited/delimited_source.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/delimited/row_splitter.hpp"
#include "io/delimited/table_start.hpp"
#include "io/rows/window_pipeline.hpp"
#include "io/stream/line_windows.hpp"
#include "io/stream/recode.hpp"
#include "io/text/typed_number.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

/// A window has at least so many bytes per column, since a batch has some work for each.
constexpr std::size_t kWindowBytesPerColumn = 64;

/// Among the last rows, so many lines come alone, blank ones included.
constexpr int kMostLastLines = 16;

struct TextWindow : SourceBatch {
  Buffer<char> text;
  RowSplitter splitter;
  std::uint64_t line_count = 0;
  bool is_end = false;
  std::optional<TextFault> fault;
};

std::unique_ptr<ByteSource> open_table(const std::string& path, const Dialect& dialect, const Encoding* model,
                                       const StreamCopy* copy) {
  auto source = open_text(path, dialect.encoding, copy);
  if (model == nullptr || !dialect.encoding.empty() || model->dialect.encoding.empty()) return source;
  return recode_unless_utf8(std::move(source), model->dialect.encoding);
}

class DelimitedSource final : public Source {
 public:
  DelimitedSource(const std::string& path, const Expected& expected, const ReadOptions& options, const StreamCopy* copy)
      : name_(display_name(path)),
        is_prompt_(options.is_prompt),
        windows_(open_table(path, options.table.dialect, expected.model, copy), options.window_bytes, is_prompt_,
                 kLongestRecord) {
    try {
      start_ = read_table_start(windows_, expected, options.table.dialect, pending_);
    } catch (const BrokenStream& broken) {
      fail(1 + count_lines({pending_.data(), pending_.size()}), broken.reason);
    } catch (const TextFault& fault) {
      fail(1 + fault.line, fault.message);
    }
    if (start_.has_wanted_names || start_.names.all().size() > kMostColumns) start_.names.check(place_of_names());
    line_ = 1 + start_.lines;
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const ColumnNames& names() const override { return start_.names; }
  [[nodiscard]] std::string place_of(std::uint64_t line) const override { return fmt::format("{}:{}", name_, line); }
  [[nodiscard]] std::string place_of_names() const override { return place_of(1 + start_.header_line); }
  [[nodiscard]] char delimiter() const override { return start_.layout.names.size() > 1 ? syntax().delimiter : '\0'; }

  void peek(std::span<const std::size_t> places, const Handler& take) override {
    const std::string_view sample = pending().substr(0, start_.sample_bytes);
    TextWindow& window = slots_[0];
    window.first_line = line_;
    try {
      window.splitter.split(sample.substr(0, whole_records(sample, syntax())), start_.layout, places, false, window);
    } catch (const TextFault&) {  // NOLINT(bugprone-empty-catch): reading reports it
    }
    take(window);
  }

  void read(const Job& job) override {
    const auto parse = [&](TextWindow* window, std::size_t worker) { prepare(*window, worker, job); };
    const auto consume = [&](TextWindow* window) {
      if (window->fault) fail(line_ + window->fault->line, window->fault->message);
      if (const ShortRows& more = window->splitter.short_rows; more.count > 0) {
        if (short_rows_.count == 0) short_rows_.first = {line_ + more.first.line, 1, more.first.message};
        short_rows_.count += more.count;
      }
      window->first_line = std::exchange(line_, line_ + window->line_count);
      job.consume(*window);
    };
    run_windows(*this, parse, consume);
    for (int count = 1; !pending_.empty(); ++count) {
      TextWindow& last = take_window(count < kMostLastLines ? first_record_unless_last() : pending_.size());
      last.is_last_row = true;
      last.is_end = pending_.empty();
      parse(&last, 0);
      consume(&last);
    }
    if (short_rows_.count == 1 || short_rows_.count == 2) fail(short_rows_.first.line, short_rows_.first.message);
  }

  // For run_windows.
  TextWindow* fill() {
    try {
      while (!has_ended_) {
        const std::size_t ready = ready_bytes();
        if (ready > 0 && (ready >= kWindowBytesPerColumn * start_.layout.names.size() || windows_.would_wait()))
          return &take_window(ready);
        // Doubling keeps the scans of a long open cell, or of many empty rows, linear.
        for (const std::size_t before = pending_.size(); !has_ended_;) {
          has_ended_ = !windows_.next(fresh_);
          append_fresh();
          if (pending_.size() >= 2 * before || windows_.would_wait()) break;
        }
        has_ended_ = has_ended_ || (pending_.size() > kLongestRecord && whole_records(pending(), syntax()) == 0);
      }
    } catch (const BrokenStream& broken) {
      has_ended_ = true;
      TextWindow& window = take_window(pending_.size());
      window.fault = {count_lines({window.text.data(), window.text.size()}), 1, broken.reason};
      return &window;
    }
    const std::size_t ready = ready_bytes();
    return ready == 0 ? nullptr : &take_window(ready);
  }
  [[nodiscard]] bool exhausted() const { return windows_.exhausted(); }
  bool would_wait() { return windows_.would_wait(); }

 private:
  [[noreturn]] void fail(std::uint64_t line, std::string_view message) const {
    throw InputError(fmt::format("{}: {}", place_of(line), message));
  }
  [[nodiscard]] const Syntax& syntax() const { return start_.layout.syntax; }
  [[nodiscard]] std::string_view pending() const { return {pending_.data(), pending_.size()}; }

  void append_fresh() {
    pending_.empty() ? std::swap(pending_, fresh_) : pending_.append(fresh_);
    fresh_.clear();
  }

  /// Whether a pipe stays dry for long enough that its writer must be waiting for an answer.
  bool stays_dry() {
    constexpr int kMostMilliseconds = 200;
    for (int waited = 0; windows_.would_wait(); ++waited) {
      if (waited == kMostMilliseconds) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  /// The place of the last byte that an empty row could not have, or npos.
  [[nodiscard]] std::size_t last_content(std::string_view text) const {
    return text.find_last_not_of(std::string{syntax().delimiter, '"', ' ', '\t', '\r', '\n'});
  }

  /// The whole records that need not wait for the rest of the file. Empty rows wait, since they may be its last, and
  /// so do the last other rows unless they are to be answered at once.
  std::size_t ready_bytes() {
    const std::string_view text = pending();
    std::size_t end = text.size();
    for (std::size_t row = 0; row < (is_prompt_ ? 1 : kLastRows) && end > 0; ++row) {
      const std::size_t last = last_content(text.substr(0, end));
      std::string_view rest = text.substr(last + 1);
      if (last != std::string_view::npos) take_line(rest);
      end = is_prompt_ || last == std::string_view::npos ? text.size() - rest.size()
                                                         : text.find_last_of("\r\n", last) + 1;
    }
    if (is_prompt_ && !unpadded(text.substr(end)).empty() && stays_dry()) end = text.size();
    return whole_records(text.substr(0, end), syntax());
  }

  /// The bytes of the first record that is left or, if only empty rows follow it, of all.
  [[nodiscard]] std::size_t first_record_unless_last() const {
    Buffer<char> unquoted;
    Cells cells;
    RecordSplitter splitter(pending(), syntax(), unquoted);
    try {
      splitter.next(cells);
    } catch (const TextFault&) {
      return pending_.size();  // reading reports it
    }
    return last_content(pending().substr(splitter.position())) == std::string_view::npos ? pending_.size()
                                                                                         : splitter.position();
  }

  TextWindow& take_window(std::size_t bytes) {
    const std::size_t index = filled_++ % slots_.size();
    TextWindow& window = slots_[index];
    window.slot = index;
    window.fault.reset();
    window.splitter.short_rows = {};
    std::swap(window.text, pending_);
    pending_.clear();
    pending_.append(std::span(window.text).subspan(bytes));
    window.text.resize(window.bytes = bytes);
    window.bytes_before = std::exchange(bytes_, bytes_ + bytes);
    return window;
  }

  void prepare(TextWindow& window, std::size_t worker, const Job& job) const {
    if (window.fault) return;
    window.worker = worker;
    const std::string_view text(window.text.data(), window.text.size());
    if (job.is_wanted && !job.is_wanted(window)) {
      window.line_count = count_lines(text);
      return window.lines.clear();
    }
    try {
      check_text(text);
      window.line_count = window.splitter.split(text, start_.layout, job.places, window.is_end, window);
      job.prepare(window);
    } catch (const TextFault& fault) {
      window.fault = fault;
    } catch (const RowFault& fault) {
      window.fault = {fault.line, 1, fault.message};
    }
  }

  std::string name_;
  bool is_prompt_;
  LineWindows windows_;
  Buffer<char> pending_;  ///< whole lines that no window has had yet
  Buffer<char> fresh_;
  TableStart start_;
  std::vector<TextWindow> slots_ = std::vector<TextWindow>(window_slots());
  std::size_t filled_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t line_ = 1;
  ShortRows short_rows_;
  bool has_ended_ = false;
};

}  // namespace

Sources delimited_files(const std::vector<std::string>& paths, const ReadOptions& options, bool read_twice) {
  std::map<std::string, std::shared_ptr<StreamCopy>> copies;
  for (const std::string& path : paths) {
    if (std::error_code error; !read_twice || (path != "-" && std::filesystem::is_regular_file(path, error))) continue;
    if (options.is_shared())
      throw InputError(display_name(path) +
                       ": the ranks can share only regular files. Save the data where all of them see it.");
    copies.emplace(path, std::make_shared<StreamCopy>(path));
  }
  return {paths.size(), [paths, options, copies](std::size_t index, const Expected& expected) {
            const auto copy = copies.find(paths[index]);
            return std::make_unique<DelimitedSource>(paths[index], expected, options,
                                                     copy == copies.end() ? nullptr : copy->second.get());
          }};
}

}  // namespace sparsefit
