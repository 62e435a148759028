#include "io/binary/binary_writer.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/message.hpp"
#include "io/binary/binary_format.hpp"
#include "io/model/encoding_file.hpp"
#include "io/rows/id_counter.hpp"
#include "io/rows/label_collector.hpp"

namespace sparsefit {
namespace {

using namespace binary;

/// A scratch file that is written to its end, then read from its start.
template <class T>
class Spill {
 public:
  explicit Spill(const std::string& folder) : file_(fdopen(open_scratch_file(folder).release(), "w+")) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(std::span<const T> values) {
    check(values.empty() || std::fwrite(values.data(), values.size_bytes(), 1, file_.get()) == 1);
    size_ += values.size();
  }
  void push_back(T value) { append({&value, 1}); }
  /// Up to `most` of the values that are left. The last ones free the disk space.
  std::vector<T> take(std::uint64_t most) {
    std::vector<T> values(std::min(most, size_ - taken_));
    if (values.empty()) return values;
    if (taken_ == 0) check(std::fflush(file_.get()) == 0 && std::fseek(file_.get(), 0, SEEK_SET) == 0);
    check(std::fread(values.data(), sizeof(T), values.size(), file_.get()) == values.size());
    taken_ += values.size();
    if (taken_ == size_) file_.reset();
    return values;
  }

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
  std::uint64_t size_ = 0, taken_ = 0;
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
  /// A whole section of `Stored`, from values that `change` may alter first.
  template <class Stored, class T>
  void copy(Section section, Spill<T>& spill,
            const std::type_identity_t<std::function<void(std::span<T>)>>& change = {}) {
    begin(section);
    for (std::vector<T> values; !(values = spill.take(kBlockBytes / sizeof(T))).empty();) {
      if (change) change(values);
      put(bytes_of(std::vector<Stored>(values.begin(), values.end())));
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

/// The rows in scratch files, as the sections have them, but for the columns and the codes of labels.
class Converter {
 public:
  Converter(std::string folder, bool has_lists) : folder_(std::move(folder)) {
    offsets_.push_back(0);
    if (has_lists) label_starts_.push_back(0);
  }

  void count_ids(const Window& window) { ids_.count(window); }

  void spill(const Window& window) {
    const ParsedRows& rows = window.rows;
    collector_.add(window);
    labels_.append(collector_.take_codes());
    label_starts_.append(collector_.take_ends());
    std::vector<std::uint64_t> ends(rows.offsets.begin() + 1, rows.offsets.end());
    for (std::uint64_t& end : ends) end += numbers_.size();
    offsets_.append(ends);
    numbers_.append(ids_.take_numbers(window));
    header_.rows += rows.size();
    header_.range.include(rows.range);
    value_type_ = std::max(value_type_, rows.value_type);
    if (value_type_ != ValueType::ones) append_optional(values_, numbers_.size(), rows.values, 1.0);
    append_optional(weights_, header_.rows, rows.weights, 1.0);
    append_optional(row_offsets_, header_.rows, rows.row_offsets, 0.0);
    append_optional(groups_, header_.rows, rows.groups, kNoGroup);
  }

  Converted write(OutputFile& file, const Encoding* table) {
    const std::string encoding = table == nullptr ? "" : encoding_to_text(*table);
    const ColumnNumbering numbering = ids_.number_columns();
    const LabelSet set = collector_.finish();
    std::string spellings;
    for (const Label& label : set.distinct) spellings += (spellings.empty() ? "" : "\n") + label.spelling;
    kMagic.copy(header_.magic.data(), kMagic.size());
    header_.flags = (weights_.size() > 0 ? kWeighted : 0) | (set.words ? kWordLabels : 0) |
                    (set.too_many ? kTooManyLabels : 0) | (label_starts_.size() > 0 ? kLabelLists : 0) |
                    (row_offsets_.size() > 0 ? kHasOffsets : 0) | (groups_.size() > 0 ? kGrouped : 0);
    header_.version = table != nullptr ? format_version_of(*table) : (header_.flags >= kLabelLists ? 2 : 1);
    header_.columns = numbering.ids.size();
    header_.nonzeros = numbers_.size();
    header_.value_type = static_cast<std::uint64_t>(value_type_);
    header_.spelling_bytes = spellings.size();
    header_.listed_labels = label_starts_.size() > 0 ? labels_.size() : 0;
    header_.encoding_bytes = encoding.size();

    SectionWriter out(file, header_);
    out.copy<std::uint64_t>(kOffsets, offsets_);
    out.begin(kIndices);
    for (const auto [begin, end, own] : ids_.stretches()) {
      std::vector<std::uint32_t> indices = numbers_.take(end - begin);
      for (std::uint32_t& index : indices) index = numbering.columns[own][index];
      out.put(bytes_of(indices));
    }
    value_type_ == ValueType::floats ? out.copy<float>(kValues, values_) : out.copy<double>(kValues, values_);
    out.copy<double>(kLabels, labels_, [&](std::span<double> codes) { collector_.decode(codes); });
    out.copy<double>(kWeights, weights_);
    for (const auto& [section, bytes] :
         {std::pair(kIds, bytes_of(numbering.ids)), std::pair(kCounts, bytes_of(numbering.counts)),
          std::pair(kColumnsById, bytes_of(numbering.columns_by_id)), std::pair(kSpellings, bytes_of(spellings))}) {
      out.begin(section);
      out.put(bytes);
    }
    out.copy<std::uint64_t>(kLabelStarts, label_starts_);
    out.copy<double>(kRowOffsets, row_offsets_);
    out.copy<std::uint64_t>(kGroups, groups_);
    out.begin(kEncoding);
    out.put(encoding);
    out.finish();
    return {header_.rows, header_.columns, header_.nonzeros, Layout(header_).size, set};
  }

 private:
  std::string folder_;
  Header header_{};
  ValueType value_type_ = ValueType::ones;
  Spill<std::uint64_t> offsets_{folder_}, label_starts_{folder_}, groups_{folder_};
  Spill<std::uint32_t> numbers_{folder_};
  Spill<double> values_{folder_}, labels_{folder_}, weights_{folder_}, row_offsets_{folder_};
  IdCounter ids_;
  LabelCollector collector_{false};
};

}  // namespace

Converted convert_to_binary(const std::vector<std::string>& paths, const ReadOptions& options,
                            const std::string& scratch_folder, OutputFile& file, Observer& observer) {
  Converter converter(scratch_folder, has_label_list(options.start));
  stream_rows(paths, options, observer, std::bind_front(&Converter::count_ids, &converter),
              std::bind_front(&Converter::spill, &converter));
  return converter.write(file, options.table.encoding.get());
}

}  // namespace sparsefit
