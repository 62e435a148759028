#include "io/rows/row_stream.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "design/paging.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/binary/binary_windows.hpp"
#include "io/delimited/header_search.hpp"
#include "io/rows/file_profiles.hpp"
#include "io/rows/row_numbers.hpp"
#include "io/rows/window_pipeline.hpp"
#include "io/stream/byte_source.hpp"
#include "io/stream/line_windows.hpp"
#include "io/table/table_rows.hpp"
#include "runtime/cluster.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

struct Slot {
  Window window;
  Buffer<char> text;
  bool may_start_with_counts = false;
  std::string stream_failure;  ///< at this window if it has no text, and else soon after
};

/// What a file's line of counts promises, and what was found. Doubles, so that the ranks can add theirs.
struct RowCount {
  double found = 0;
  double promised = 0;
  double counts_line = 0;  ///< 0 if there is none

  void check(const std::string& path) const {
    if (counts_line == 0 || promised == found) return;
    throw InputError(fmt::format(
        "{}:{}:1: '{:.0f}': a header line of counts promises {:.0f} row{}, but the file has {}. Check that the file "
        "is complete, or remove the line.",
        display_name(path), counts_line, promised, promised, promised == 1 ? "" : "s",
        counted(static_cast<std::uint64_t>(found), "row")));
  }
};

void sum_over_ranks(Cluster& cluster, std::span<RowCount> counts) {
  std::vector<double> sums;
  for (const RowCount& count : counts) sums.insert(sums.end(), {count.found, count.promised, count.counts_line});
  cluster.sum(sums);
  for (std::size_t at = 0; at < counts.size(); ++at) counts[at] = {sums[3 * at], sums[3 * at + 1], sums[3 * at + 2]};
}

/// Reads one file through the stages fill, parse and consume, keeping the counts that messages need.
class FileReader {
 public:
  FileReader(const FilePart& part, const ReadOptions& options, std::vector<Slot>& slots)
      : part_(part),
        name_(display_name(part.path)),
        windows_(open_part(part), options.window_bytes, options.is_prompt),
        start_(options.start),
        slots_(slots),
        seen_content_(!starts_file(part)) {}

  Slot* fill() {
    if (failed_) return nullptr;
    const std::size_t index = filled_++ % slots_.size();
    Slot& slot = slots_[index];
    slot.window.slot = index;
    slot.window.file = name_;
    slot.window.part = part_.from > 0 ? &part_ : nullptr;
    try {
      if (!windows_.next(slot.text)) return nullptr;
      slot.stream_failure = windows_.failure();
    } catch (const BrokenStream& broken) {
      slot.stream_failure = broken.reason;
      slot.text.clear();
      failed_ = true;
    }
    slot.may_start_with_counts = !seen_content_;
    seen_content_ = seen_content_ || has_content({slot.text.data(), slot.text.size()});
    return &slot;
  }

  [[nodiscard]] bool exhausted() const { return windows_.exhausted(); }
  bool would_wait() { return windows_.would_wait(); }

  void parse(Slot& slot) const {
    parse_rows({slot.text.data(), slot.text.size()}, start_, slot.may_start_with_counts, slot.window.rows);
  }

  void check(Slot& slot) {
    const ParsedRows& rows = slot.window.rows;
    if (!slot.stream_failure.empty() && (slot.text.empty() || rows.fault)) fail({rows.lines, 1, slot.stream_failure});
    if (rows.fault) {
      const std::string advice =
          slot.may_start_with_counts ? advise_on_table({slot.text.data(), slot.text.size()}) : "";
      fail({rows.fault->line, rows.fault->column, rows.fault->message + advice});
    }
    if (rows.promised_rows) {
      count_.promised = static_cast<double>(*rows.promised_rows);
      count_.counts_line = static_cast<double>(line_ + rows.counts_line);
    }
    slot.window.first_line = line_;
    blank_lines_.add(line_ + rows.blank_lines.first, rows.blank_lines.count);
    hashed_labels_.add(line_ + rows.hashed_labels.first, rows.hashed_labels.count);
    line_ += rows.lines;
    count_.found += static_cast<double>(rows.size());
  }

  void warn_of_doubtful_lines(Observer& observer) const {
    const auto warn = [&](const DoubtfulLines& lines, std::string_view noun, std::string_view rest) {
      if (lines.count == 0) return;
      observer.warn(fmt::format("{}:{}: skipped {}, from this one on, {}", name_, lines_before(part_) + lines.first,
                                counted(lines.count, noun), rest));
    };
    warn(blank_lines_, "blank line",
         "so results no longer match the lines. If they are rows with no features, pass ‹keep_blank_lines›");
    warn(hashed_labels_, "comment",
         "that could be a row whose label holds a '#'. Take the '#' out of such labels, or write a space after that of "
         "a comment");
  }

  [[nodiscard]] const RowCount& count() const { return count_; }

 private:
  [[noreturn]] void fail(const TextFault& fault) const {
    throw InputError(
        fmt::format("{}:{}:{}: {}", name_, lines_before(part_) + line_ + fault.line, fault.column, fault.message));
  }

  const FilePart& part_;
  std::string name_;
  LineWindows windows_;
  RowStart start_;
  std::vector<Slot>& slots_;
  std::size_t filled_ = 0;
  bool seen_content_;
  bool failed_ = false;
  std::uint64_t line_ = 1;
  RowCount count_;
  DoubtfulLines blank_lines_, hashed_labels_;
};

using Handler = std::function<void(const Window&)>;

/// A binary file's rows count as its lines.
void stream_binary(const FilePart& part, const ReadOptions& options, std::vector<Slot>& slots, const Handler& prepare,
                   const Handler& consume) {
  Dataset data = open_binary_data(
      part.path, [](std::uint64_t, std::uint64_t) { return Storage{.paged_bytes = 1}; });  // read once, so kept nowhere
  if (data.is_multilabel() && has_label(options.start) && !has_label_list(options.start))
    throw InputError(data.name + ": the rows have lists of labels. Pass ‹multilabel›.");
  if (!data.is_multilabel() && has_label_list(options.start) && options.table.encoding)
    throw UsageError(data.name +
                     ": the target's cells were not converted as lists. Convert the table again with ‹multilabel›.");
  if (options.table.exposure_power != 0) weigh_by_exposure(options.table, data);
  const auto row_at = [&](double share) {
    return static_cast<std::size_t>(share * static_cast<double>(data.matrix.rows));
  };
  const std::size_t end = row_at(part.to);
  const std::size_t step = rows_in(data.matrix.sparse, options.window_bytes / 2);
  Window& window = slots[0].window;
  window.file = data.name;
  window.part = nullptr;
  window.slot = window.worker = 0;
  for (std::size_t begin = row_at(part.from); begin < end; begin += step) {
    const std::size_t stop = std::min(begin + step, end);
    copy_as_parsed(data, begin, stop, has_label_list(options.start), window.rows);
    release_rows(data.matrix.sparse, begin - std::min(begin, step), stop);
    window.first_line = begin + 1;
    data.check_source();
    prepare(window);
    consume(window);
  }
}

/// libsvm text and binary files.
void stream_sparse(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                   const Handler& prepare, const Handler& consume) {
  for (const std::string& path : paths) check_encoding_of(path, options.table.encoding.get());
  std::vector<Slot> slots(window_slots());
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::uint64_t repeated_ids = 0;
  std::vector<RowCount> cut_counts(paths.size());
  std::vector<FilePart> parts;
  parts.reserve(paths.size());
  for (const std::string& path : paths) parts.push_back({.path = path, .file_index = parts.size()});
  FileProfiles profiles(paths);
  for (const FilePart& part : options.is_shared() ? share_of(paths, *options.cluster) : parts) {
    const auto take = [&](const Window& window) {
      profiles.add(part.file_index, window.rows);
      consume(window);
    };
    if (is_binary_data(part.path)) {
      stream_binary(part, options, slots, prepare, take);
      continue;
    }
    FileReader reader(part, options, slots);
    const auto parse_slot = [&](Slot* slot, std::size_t worker) {
      reader.parse(*slot);
      slot->window.worker = worker;
      if (!slot->window.rows.fault) prepare(slot->window);
    };
    const auto consume_slot = [&](Slot* slot) {
      reader.check(*slot);
      take(slot->window);
      repeated_ids += slot->window.rows.repeated_ids;
      observer.reading(bytes += slot->text.size(), rows += slot->window.rows.size());
    };
    run_windows(reader, parse_slot, consume_slot);
    reader.warn_of_doubtful_lines(observer);
    if (part.is_whole()) {
      reader.count().check(part.path);
    } else {
      cut_counts[part.file_index] = reader.count();
    }
  }
  if (options.is_shared()) sum_over_ranks(*options.cluster, cut_counts);
  for (std::size_t index = 0; index < paths.size(); ++index) cut_counts[index].check(paths[index]);
  profiles.check(*options.cluster, observer);
  if (repeated_ids > 0) {
    observer.warn(fmt::format("summed the values of {} within rows", counted(repeated_ids, "repeated feature id")));
  }
}

}  // namespace

std::string Window::place(std::size_t row) const {
  return fmt::format("{}:{}", file,
                     (part == nullptr ? 0 : lines_before(*part)) + first_line + rows.label_tokens[row].line);
}

std::string Window::cheap_place(std::size_t row) const {
  return part == nullptr
             ? place(row)
             : fmt::format("{} (from {:.0f}% on):{}", file, 100 * part->from, first_line + rows.label_tokens[row].line);
}

std::size_t window_slots() { return 2 * std::min<std::size_t>(thread_count(), 16); }

void stream_rows(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                 const std::function<void(const Window&)>& prepare, const std::function<void(const Window&)>& consume) {
  if (options.table.sources && options.table.sources->is_in_memory)
    return stream_tables(paths, options, observer, prepare, consume);
  check_readable(paths);
  const bool are_tables = options.table.encoding && std::ranges::none_of(paths, is_binary_data);
  blaming_damage(paths,
                 [&] { (are_tables ? stream_tables : stream_sparse)(paths, options, observer, prepare, consume); });
}

}  // namespace sparsefit
