#include "io/binary/binary_writer.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "io/binary/binary_format.hpp"
#include "io/model/encoding_file.hpp"
#include "io/rows/column_numbering.hpp"
#include "io/rows/label_collector.hpp"
#include "io/stream/checksum.hpp"
#include "runtime/parallel.hpp"
#include "runtime/scratch_file.hpp"

namespace sparsefit {
namespace {

using namespace binary;

/// A scratch file that is written to its end, then read from its start.
class Spill {
 public:
  explicit Spill(const std::string& folder) : file_(fdopen(open_scratch_file(folder), "w+"), Closer()) {}

  void put(std::string_view bytes) {
    check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
  }
  void rewind() { check(std::fflush(file_.get()) == 0 && std::fseek(file_.get(), 0, SEEK_SET) == 0); }
  template <class T>
  std::vector<T> take(std::size_t count) {
    std::vector<T> values(count);
    check(count == 0 || std::fread(values.data(), sizeof(T), count, file_.get()) == count);
    return values;
  }
  void discard() { file_.reset(); }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  static void check(bool succeeded) {
    if (!succeeded)
      throw InputError(
          fmt::format("cannot write a scratch file beside the output: {}. Free some space, or choose another disk.",
                      std::strerror(errno)));
  }
  std::unique_ptr<std::FILE, Closer> file_;
};

/// Writes sections in order, with their padding and the trailer.
class SectionWriter {
 public:
  SectionWriter(OutputFile& file, const Header& header) : file_(file), layout_(header) {
    put(bytes_of(std::span(&header, 1)));
  }

  void begin(Section section) {
    put(std::string(layout_.start[section] - blocks_ * kBlockBytes - block_.size(), '\0'));
  }
  void put(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t room = std::min(kBlockBytes - block_.size(), bytes.size());
      block_ += bytes.substr(0, room);
      bytes.remove_prefix(room);
      if (block_.size() == kBlockBytes) flush();
    }
  }
  void finish() {
    begin(kTrailer);
    if (!block_.empty()) flush();
    file_.write(bytes_of(std::span(&sum_, 1)));
  }

 private:
  void flush() {
    sum_ += checksum(block_, blocks_++);
    file_.write(block_);
    block_.clear();
  }
  OutputFile& file_;
  Layout layout_;
  std::string block_;
  std::uint64_t blocks_ = 0;
  std::uint64_t sum_ = 0;
};

class Converter {
 public:
  Converter(const std::string& folder, bool has_lists)
      : offsets_(folder),
        numbers_(folder),
        values_(folder),
        labels_(folder),
        weights_(folder),
        ends_(folder),
        row_offsets_(folder),
        groups_(folder) {
    if (has_lists) header_.flags |= kLabelLists;
  }

  void number_ids(const Window& window) {
    slots_[window.slot].resize(window.rows.ids.size());
    tables_[window.worker].add(window.rows.ids, slots_[window.slot].data());
  }

  void spill(const Window& window) {
    const ParsedRows& rows = window.rows;
    collector_.add(window);
    labels_.put(bytes_of(collector_.take_codes()));
    ends_.put(bytes_of(collector_.take_ends()));
    if (has_lists()) header_.listed_labels += rows.labels.size();
    offsets_.put(bytes_of(std::span(rows.offsets).subspan(1)));
    numbers_.put(bytes_of(slots_[window.slot]));
    if (rows.value_type != ValueType::ones) values_.put(bytes_of(rows.values));
    weights_.put(bytes_of(rows.weights));
    row_offsets_.put(bytes_of(rows.row_offsets));
    groups_.put(bytes_of(rows.groups));
    const std::uint64_t flags = (rows.weights.empty() ? 0 : kWeighted) | (rows.row_offsets.empty() ? 0 : kHasOffsets) |
                                (rows.groups.empty() ? 0 : kGrouped);
    pieces_.push_back(
        {rows.size(), rows.labels.size(), rows.ids.size(), window.worker, rows.value_type != ValueType::ones, flags});
    header_.rows += rows.size();
    header_.nonzeros += rows.ids.size();
    header_.value_type = std::max<std::uint64_t>(header_.value_type, static_cast<std::uint64_t>(rows.value_type));
    header_.flags |= flags;
    header_.range.include(rows.range);
  }

  Converted write(OutputFile& file, const Encoding* table) {
    const std::string encoding = table == nullptr ? "" : encoding_to_text(*table);
    const ColumnNumbering numbering = number_columns(tables_);
    const LabelSet set = collector_.finish();
    std::string spellings;
    for (const Label& label : set.distinct) spellings += (spellings.empty() ? "" : "\n") + label.spelling;
    kMagic.copy(header_.magic.data(), kMagic.size());
    header_.encoding_bytes = encoding.size();
    header_.version = table != nullptr ? format_version_of(*table) : (header_.flags >= kLabelLists ? 2 : 1);
    header_.columns = numbering.ids.size();
    header_.flags |= (set.words ? kWordLabels : 0) | (set.too_many ? kTooManyLabels : 0);
    header_.spelling_bytes = spellings.size();

    SectionWriter out(file, header_);
    write_matrix(numbering, out);
    copy<double>(labels_, kLabels, out, [&](const Piece& piece) {
      auto labels = labels_.take<double>(piece.labels);
      collector_.decode(labels);
      return labels;
    });
    copy_optional(weights_, kWeights, kWeighted, 1.0, out);
    for (const auto& [section, bytes] :
         {std::pair(kIds, bytes_of(numbering.ids)), std::pair(kCounts, bytes_of(numbering.counts)),
          std::pair(kColumnsById, bytes_of(numbering.columns_by_id)), std::pair(kSpellings, bytes_of(spellings))}) {
      out.begin(section);
      out.put(bytes);
    }
    if (has_lists())
      copy<std::uint64_t>(ends_, kLabelStarts, out,
                          [&](const Piece& piece) { return ends_.take<std::uint64_t>(piece.rows); });
    copy_optional(row_offsets_, kRowOffsets, kHasOffsets, 0.0, out);
    copy_optional(groups_, kGroups, kGrouped, kNoGroup, out);
    out.begin(kEncoding);
    out.put(encoding);
    out.finish();
    return {header_.rows, header_.columns, header_.nonzeros, Layout(header_).size, set};
  }

 private:
  [[nodiscard]] bool has_lists() const { return (header_.flags & kLabelLists) != 0; }

  /// What one window left in the scratch files.
  struct Piece {
    std::size_t rows, labels, nonzeros, worker;
    bool has_values;
    std::uint64_t flags;
  };

  /// Writes a section of T from what `make` returns for each piece.
  template <class T, class Make>
  void copy(Spill& spill, Section section, SectionWriter& out, const Make& make) {
    spill.rewind();
    out.begin(section);
    if (section == kOffsets || section == kLabelStarts) out.put(bytes_of(std::array<std::uint64_t, 1>{0}));
    for (const Piece& piece : pieces_) {
      const auto made = make(piece);
      out.put(bytes_of(std::vector<T>(made.begin(), made.end())));
    }
    spill.discard();
  }

  /// For a section with a number per row, which only some pieces may have.
  template <class T>
  void copy_optional(Spill& spill, Section section, Flag flag, T filler, SectionWriter& out) {
    if ((header_.flags & flag) == 0) return;
    copy<T>(spill, section, out, [&](const Piece& piece) {
      return (piece.flags & flag) != 0 ? spill.take<T>(piece.rows) : std::vector<T>(piece.rows, filler);
    });
  }

  void write_matrix(const ColumnNumbering& numbering, SectionWriter& out) {
    std::uint64_t base = 0;
    copy<std::uint64_t>(offsets_, kOffsets, out, [&](const Piece& piece) {
      auto offsets = offsets_.take<std::uint64_t>(piece.rows);
      for (std::uint64_t& offset : offsets) offset += base;
      base += piece.nonzeros;
      return offsets;
    });
    copy<std::uint32_t>(numbers_, kIndices, out, [&](const Piece& piece) {
      auto indices = numbers_.take<std::uint32_t>(piece.nonzeros);
      for (std::uint32_t& index : indices) index = numbering.columns[piece.worker][index];
      return indices;
    });
    const auto values = [&](const Piece& piece) {
      return piece.has_values ? values_.take<double>(piece.nonzeros) : std::vector<double>(piece.nonzeros, 1);
    };
    if (static_cast<ValueType>(header_.value_type) == ValueType::floats) copy<float>(values_, kValues, out, values);
    if (static_cast<ValueType>(header_.value_type) == ValueType::doubles) copy<double>(values_, kValues, out, values);
  }

  Header header_{};
  Spill offsets_, numbers_, values_, labels_, weights_, ends_, row_offsets_, groups_;
  std::vector<Piece> pieces_;
  std::vector<IdTable> tables_ = std::vector<IdTable>(thread_count());
  std::vector<Buffer<std::uint32_t>> slots_ = std::vector<Buffer<std::uint32_t>>(window_slots());
  LabelCollector collector_{false};
};

}  // namespace

Converted convert_to_binary(const std::vector<std::string>& paths, const ReadOptions& options,
                            const std::string& scratch_folder, OutputFile& file, Observer& observer) {
  Converter converter(scratch_folder, has_label_list(options.start));
  stream_rows(
      paths, options, observer, [&](const Window& window) { converter.number_ids(window); },
      [&](const Window& window) { converter.spill(window); });
  return converter.write(file, options.table.encoding.get());
}

}  // namespace sparsefit
