#include "io/delimited/delimited_source.hpp"

#include <fmt/format.h>

#include <map>
#include <thread>

#include "base/error.hpp"
#include "base/message.hpp"
#include "base/text.hpp"
#include "io/delimited/row_splitter.hpp"
#include "io/delimited/table_start.hpp"
#include "io/stream/line_windows.hpp"
#include "io/stream/recode.hpp"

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
};

std::unique_ptr<ByteSource> open_table(const std::string& path, const Dialect& dialect, const Encoding* model,
                                       const Descriptor* copy) {
  auto source = open_text(path, dialect.encoding, copy);
  if (model == nullptr || !dialect.encoding.empty() || model->dialect.encoding.empty()) return source;
  return recode_unless_utf8(std::move(source), model->dialect.encoding);
}

class DelimitedSource final : public Source {
 public:
  DelimitedSource(const std::string& path, const Expected& expected, const ReadOptions& options, const Descriptor* copy)
      : name_(display_name(path)),
        is_prompt_(options.is_prompt),
        windows_(open_table(path, options.table.dialect, expected.model, copy), options.window_bytes, is_prompt_,
                 kLongestRecord) {
    placing_faults([&] { start_ = read_table_start(windows_, expected, options.table.dialect, pending_); });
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
    } catch (const RowFault&) {  // NOLINT(bugprone-empty-catch): reading reports it
    }
    take(window);
  }

  void read(const Job& job) override {
    ShortRows short_rows;
    const auto parse = [&](std::size_t slot) { prepare(slots_[slot], job); };
    const auto consume = [&](std::size_t slot) {
      TextWindow& window = slots_[slot];
      const ShortRows& more = window.splitter.short_rows;
      if (short_rows.count == 0) short_rows.first = {line_ + more.first.line, more.first.message};
      short_rows.count += more.count;
      window.first_line = std::exchange(line_, line_ + window.line_count);
      job.consume(window);
    };
    placing_faults([&] {
      run_windows({[&](std::size_t slot) { return take_window(slot, next_bytes()); }, parse, consume,
                   [&] { return windows_.would_wait(); }});
      for (int count = 1; take_window(0, count < kMostLastLines ? first_record_unless_last() : pending_.size());
           ++count) {
        slots_[0].is_last_row = true;
        slots_[0].is_end = pending_.empty();
        parse(0);
        consume(0);
      }
    });
    if (short_rows.count == 1 || short_rows.count == 2) fail(short_rows.first.line, short_rows.first.message);
  }

 private:
  [[noreturn]] void fail(std::uint64_t line, std::string_view message) const {
    throw InputError(fmt::format("{}: {}", place_of(line), message));
  }
  [[nodiscard]] const Syntax& syntax() const { return start_.layout.syntax; }
  [[nodiscard]] std::string_view pending() const { return bytes_of(pending_); }

  void placing_faults(const std::function<void()>& work) const {
    try {
      work();
    } catch (const BrokenStream& broken) {
      fail(line_ + count_lines(pending()), broken.reason);
    } catch (const RowFault& fault) {
      fail(line_ + fault.line, fault.message);
    }
  }

  /// Reads on until a window's records are pending, and returns their bytes. 0 if only the last rows are left.
  std::size_t next_bytes() {
    while (!has_ended_) {
      const std::size_t ready = ready_bytes();
      if (ready > 0 && (ready >= kWindowBytesPerColumn * start_.layout.names.size() || windows_.would_wait()))
        return ready;
      // Doubling keeps the scans of a long open cell, or of many empty rows, linear.
      for (const std::size_t before = pending_.size(); !has_ended_;) {
        has_ended_ = !windows_.next(fresh_);
        pending_.empty() ? std::swap(pending_, fresh_) : pending_.append(fresh_);
        if (pending_.size() >= 2 * before || windows_.would_wait()) break;
      }
      has_ended_ = has_ended_ || (pending_.size() > kLongestRecord && whole_records(pending(), syntax()) == 0);
    }
    return ready_bytes();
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
    } catch (const RowFault&) {
      return pending_.size();  // reading reports it
    }
    return last_content(pending().substr(splitter.position())) == std::string_view::npos ? pending_.size()
                                                                                         : splitter.position();
  }

  /// Moves the first pending bytes into a slot. False if those are none.
  bool take_window(std::size_t slot, std::size_t bytes) {
    if (bytes == 0) return false;
    TextWindow& window = slots_[slot];
    window.slot = slot;
    window.splitter.short_rows = {};
    std::swap(window.text, pending_);
    pending_.clear();
    pending_.append(std::span(window.text).subspan(bytes));
    window.text.resize(window.bytes = bytes);
    window.bytes_before = std::exchange(bytes_, bytes_ + bytes);
    return true;
  }

  void prepare(TextWindow& window, const Job& job) const {
    const std::string_view text = bytes_of(window.text);
    if (job.is_wanted && !job.is_wanted(window)) {
      window.line_count = count_lines(text);
      return window.lines.clear();
    }
    check_text(text);
    window.line_count = window.splitter.split(text, start_.layout, job.places, window.is_end, window);
    job.prepare(window);
  }

  std::string name_;
  bool is_prompt_;
  LineWindows windows_;
  Buffer<char> pending_;  ///< whole lines that no window has had yet
  Buffer<char> fresh_;
  TableStart start_;
  std::vector<TextWindow> slots_ = std::vector<TextWindow>(window_slots());
  std::uint64_t bytes_ = 0;
  std::uint64_t line_ = 1;
  bool has_ended_ = false;
};

}  // namespace

Sources delimited_files(const std::vector<std::string>& paths, const ReadOptions& options, bool read_twice) {
  std::map<std::string, std::shared_ptr<Descriptor>> copies;
  for (const std::string& path : paths) {
    if (!read_twice || names_regular_file(path)) continue;
    if (options.is_shared()) check_shareable(path);
    copies.emplace(path, std::make_shared<Descriptor>(copy_stream(path)));
  }
  return {paths.size(), [paths, options, copies](std::size_t index, const Expected& expected) {
            const auto copy = copies.find(paths[index]);
            return std::make_unique<DelimitedSource>(paths[index], expected, options,
                                                     copy == copies.end() ? nullptr : copy->second.get());
          }};
}

}  // namespace sparsefit
