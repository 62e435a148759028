#include "io/rows/row_stream.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/message.hpp"
#include "base/text.hpp"
#include "io/arrow/arrow_listing.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/delimited/header_search.hpp"
#include "io/rows/file_profiles.hpp"
#include "io/rows/row_numbers.hpp"
#include "io/stream/line_windows.hpp"
#include "io/table/table_rows.hpp"
#include "terms/shapes/shape_features.hpp"

namespace sparsefit {
namespace {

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

struct TextSlot {
  Window window;
  Buffer<char> text;
  bool may_start_with_counts = false;
  std::string stream_failure;  ///< soon after this window
};

/// Streams files of libsvm text, one after another, and keeps the counts that messages need.
struct TextStream {
  const ReadOptions& options;
  Observer& observer;
  std::vector<TextSlot> slots = std::vector<TextSlot>(window_slots());
  std::uint64_t bytes = 0, total_rows = 0, repeated_ids = 0;

  RowCount read(const FilePart& part, const WindowHandler& prepare, const WindowHandler& consume) {
    const std::string name = display_name(part.path);
    LineWindows windows(open_part(part), options.window_bytes, options.is_prompt);
    bool seen_content = !starts_file(part);
    std::uint64_t line = 1;
    RowCount count;
    DoubtfulLines blank_lines;
    DoubtfulLines hashed_labels;

    const auto fill = [&](std::size_t index) {
      TextSlot& slot = slots[index];
      if (!windows.next(slot.text)) return false;
      slot.window.slot = index;
      slot.window.file = name;
      slot.window.part = part.from > 0 ? &part : nullptr;
      slot.stream_failure = windows.failure();
      slot.may_start_with_counts = !seen_content;
      seen_content = seen_content || has_content(bytes_of(slot.text));
      return true;
    };
    const auto parse = [&](std::size_t index) {
      TextSlot& slot = slots[index];
      try {
        parse_rows(bytes_of(slot.text), options.start, slot.may_start_with_counts, slot.window.rows);
      } catch (TextFault& fault) {
        if (!slot.stream_failure.empty()) throw TextFault{fault.line, 1, slot.stream_failure};
        if (slot.may_start_with_counts) fault.message += advise_on_table(bytes_of(slot.text));
        throw;
      }
      prepare(slot.window);
    };
    const auto take = [&](std::size_t index) {
      Window& window = slots[index].window;
      const ParsedRows& rows = window.rows;
      if (rows.promised_rows)
        count = {count.found, static_cast<double>(*rows.promised_rows), static_cast<double>(line + rows.counts_line)};
      count.found += static_cast<double>(rows.size());
      blank_lines.add(line + rows.blank_lines.first, rows.blank_lines.count);
      hashed_labels.add(line + rows.hashed_labels.first, rows.hashed_labels.count);
      repeated_ids += rows.repeated_ids;
      window.first_line = std::exchange(line, line + rows.lines);
      consume(window);
      observer.reading(bytes += slots[index].text.size(), total_rows += rows.size());
    };
    const auto refusal = [&](const TextFault& fault) {
      return InputError(
          fmt::format("{}:{}:{}: {}", name, lines_before(part) + line + fault.line, fault.column, fault.message));
    };
    try {
      run_windows({fill, parse, take, [&] { return windows.would_wait(); }});
    } catch (const TextFault& fault) {
      throw refusal(fault);
    } catch (const BrokenStream& broken) {
      throw refusal({0, 1, broken.reason});
    }

    const auto warn = [&](const DoubtfulLines& lines, std::string_view noun, std::string_view rest) {
      if (lines.count == 0) return;
      observer.warn(fmt::format("{}:{}: skipped {}, from this one on, {}", name, lines_before(part) + lines.first,
                                counted(lines.count, noun), rest));
    };
    warn(blank_lines, "blank line",
         "so results no longer match the lines. If they are rows with no features, pass ‹keep_blank_lines›");
    warn(hashed_labels, "comment",
         "that could be a row whose label holds a '#'. Take the '#' out of such labels, or write a space after that of "
         "a comment");
    return count;
  }
};

/// Fills `rows` as parsing the text of the rows [begin, end) would.
void copy_as_parsed(const Dataset& data, std::size_t begin, std::size_t end, bool as_lists, ParsedRows& rows) {
  rows.clear();
  const LabelSet& set = data.label_set;
  for (std::size_t row = begin; row < end; ++row) {
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      rows.ids.push_back(data.features.ids[column]);
      rows.values.push_back(value);
    });
    rows.offsets.push_back(rows.ids.size());
    for (const double label : data.labels_of(row)) {
      rows.labels.push_back(label);
      rows.label_tokens.push_back(
          {set.too_many ? std::string_view("a number") : set.distinct[set.index_of(label)].spelling,
           static_cast<std::uint32_t>(row - begin), set.words});
    }
    if (as_lists) rows.label_ends.push_back(rows.labels.size());
    if (!data.weights.empty()) rows.weights.push_back(data.weights[row]);
    if (!data.offsets.empty()) rows.row_offsets.push_back(data.offsets[row]);
    if (!data.groups.empty()) rows.groups.push_back(data.groups[row]);
  }
  rows.value_type = data.matrix.value_type();
  rows.range = data.range;
  rows.lines = end - begin;
  rows.labels_are_unspelled = set.too_many;
}

/// A binary file's rows count as its lines.
void stream_binary(const FilePart& part, const ReadOptions& options, const WindowHandler& prepare,
                   const WindowHandler& consume) {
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
  const ShapeFeatures shapes(options.table.encoding.get());
  Window window;
  window.file = data.name;
  for (std::size_t begin = row_at(part.from); begin < end; begin += step) {
    const std::size_t stop = std::min(begin + step, end);
    copy_as_parsed(data, begin, stop, has_label_list(options.start), window.rows);
    if (shapes.add_to(window.rows.offsets, window.rows.ids, window.rows.values)) window.rows.classify_values();
    release_rows(data.matrix.sparse, begin - std::min(begin, step), stop);
    window.first_line = begin + 1;
    data.check_source();
    prepare(window);
    consume(window);
  }
}

/// libsvm text and binary files.
void stream_sparse(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                   const WindowHandler& prepare, const WindowHandler& consume) {
  for (const std::string& path : paths) {
    check_encoding_of(path, options.table.encoding.get());
    if (is_arrow_table(path))
      throw InputError(display_name(path) +
                       ": this is a Parquet or Arrow table. Pass ‹target› with the column to predict, or use a model "
                       "of a table.");
  }
  Cluster& cluster = *options.cluster;
  TextStream text{options, observer};
  std::vector<RowCount> cut_counts(paths.size());
  FileProfiles profiles(paths);
  for (const FilePart& part : share_of(paths, cluster)) {
    const auto take = [&](const Window& window) {
      profiles.add(part.file_index, window.rows);
      consume(window);
    };
    if (is_binary_data(part.path)) {
      stream_binary(part, options, prepare, take);
    } else if (part.is_whole()) {
      text.read(part, prepare, take).check(part.path);
    } else {
      cut_counts[part.file_index] = text.read(part, prepare, take);
    }
  }
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const auto [found, promised, counts_line] = cut_counts[index];
    RowCount{cluster.total(found), cluster.total(promised), cluster.total(counts_line)}.check(paths[index]);
  }
  profiles.check(cluster, observer);
  if (text.repeated_ids > 0)
    observer.warn(
        fmt::format("summed the values of {} within rows", counted(text.repeated_ids, "repeated feature id")));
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

void stream_rows(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                 const WindowHandler& prepare, const WindowHandler& consume) {
  if (options.table.sources && options.table.sources->is_in_memory)
    return stream_tables(paths, options, observer, prepare, consume);
  check_readable(paths);
  const bool are_tables = options.table.encoding && std::ranges::none_of(paths, is_binary_data);
  blaming_damage(paths,
                 [&] { (are_tables ? stream_tables : stream_sparse)(paths, options, observer, prepare, consume); });
}

}  // namespace sparsefit
