#include "io/binary/binary_reader.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/message.hpp"
#include "base/text.hpp"
#include "io/binary/binary_format.hpp"
#include "io/model/encoding_file.hpp"
#include "io/stream/mapped_file.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

using namespace binary;

[[noreturn]] void refuse(const std::string& name, std::string_view cause) {
  throw InputError(
      fmt::format("{}: the binary data file is {}. Run `sparsefit convert` on the text again.", name, cause));
}

Header read_header(const std::string& name, std::string_view file) {
  Header header{};
  if (file.size() < sizeof header) refuse(name, "truncated");
  std::memcpy(&header, file.data(), sizeof header);
  if (header.version > kVersion) {
    throw InputError(
        fmt::format("{}: the binary data file has format version {}, newer than this program's {}. Upgrade sparsefit.",
                    name, header.version, kVersion));
  }
  // The bound keeps the layout's arithmetic from overflowing.
  if (std::max({header.rows, header.nonzeros, header.spelling_bytes, header.listed_labels, header.encoding_bytes}) >
          std::uint64_t{1} << 56 ||
      header.columns > kMostFeatures || header.value_type > 2) {
    refuse(name, "corrupted");
  }
  const std::uint64_t promised = Layout(header).size;
  if (file.size() != promised) refuse(name, file.size() < promised ? "truncated" : "corrupted");
  return header;
}

/// A checksum finds accidents. The other checks make sure that no file at all can lead a kernel out of bounds.
class Checker {
 public:
  Checker(std::string_view file, const Header& header) : file_(file), header_(header), layout_(header) {}

  template <class T>
  [[nodiscard]] std::span<const T> section(Section which) const {
    return {reinterpret_cast<const T*>(file_.data() + layout_.start[which]), layout_.bytes[which] / sizeof(T)};
  }

  /// Reads each block once, for its checksum and for whatever arrays it holds.
  [[nodiscard]] bool is_sound(bool releases) const {
    std::atomic<std::uint64_t> sum = 0;
    std::atomic<bool> sound = true;
    const std::size_t end = layout_.start[kTrailer];
    parallel_pieces(end, 8 * kBlockBytes, end, [&](std::size_t begin, std::size_t stop) {
      for (std::size_t first = begin; first < stop; first += kBlockBytes) {
        const std::size_t last = std::min(first + kBlockBytes, stop);
        sum += checksum(file_.substr(first, last - first), first / kBlockBytes);
        if (!arrays_are_sound(first, last)) sound = false;
      }
      if (releases) madvise(const_cast<char*>(file_.data()) + begin, stop - begin, MADV_DONTNEED);
    });
    const auto offsets = section<std::uint64_t>(kOffsets);
    const auto starts = section<std::uint64_t>(kLabelStarts);
    if (!starts.empty() &&
        (starts.front() != 0 || starts.back() != header_.listed_labels || !std::ranges::is_sorted(starts)))
      return false;
    return sound && sum == section<std::uint64_t>(kTrailer)[0] && offsets.front() == 0 &&
           offsets.back() == header_.nonzeros;
  }

 private:
  /// Whether `is_bad` is false for each element of the section between these two places in the file.
  template <class T, class Test>
  [[nodiscard]] bool none_of(Section which, std::size_t first, std::size_t last, const Test& is_bad) const {
    const auto index = [&](std::size_t place) {
      return (std::clamp(place, layout_.start[which], layout_.start[which] + layout_.bytes[which]) -
              layout_.start[which]) /
             sizeof(T);
    };
    const T* items = section<T>(which).data();
    unsigned bad = 0;
    for (std::size_t at = index(first), end = index(last); at < end; ++at) bad |= is_bad(items[at]) ? 1U : 0U;
    return bad == 0;
  }

  template <class T>
  [[nodiscard]] bool in_range(std::size_t first, std::size_t last) const {
    const auto narrow = [](double bound) {
      return static_cast<T>(std::clamp<double>(bound, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()));
    };
    const T lowest = narrow(header_.range.lowest);
    const T highest = narrow(header_.range.highest);
    const T least = narrow(header_.range.least_magnitude);
    return none_of<T>(kValues, first, last, [=](T value) {
      // No short circuits, so that the loop vectorises. A NaN passes no test.
      return (value >= lowest ? 1 : 0) + (value <= highest ? 1 : 0) + (std::fabs(value) >= least ? 1 : 0) != 3;
    });
  }

  [[nodiscard]] bool arrays_are_sound(std::size_t first, std::size_t last) const {
    const auto columns = static_cast<std::uint32_t>(header_.columns);
    const std::uint64_t* origin = section<std::uint64_t>(kOffsets).data();
    const auto descends = [&](const std::uint64_t& offset) { return &offset != origin && offset < (&offset)[-1]; };
    const auto is_no_column = [columns](std::uint32_t column) { return column >= columns; };
    const auto is_not_finite = [](std::uint64_t bits) {
      return (static_cast<std::uint32_t>(bits >> 32) & 0x7FF00000U) == 0x7FF00000U;
    };
    const bool values_are_in_range = static_cast<ValueType>(header_.value_type) == ValueType::floats
                                         ? in_range<float>(first, last)
                                         : in_range<double>(first, last);
    return values_are_in_range && none_of<std::uint64_t>(kOffsets, first, last, descends) &&
           none_of<std::uint32_t>(kIndices, first, last, is_no_column) &&
           none_of<std::uint32_t>(kColumnsById, first, last, is_no_column) &&
           none_of<std::uint64_t>(kLabels, first, last, is_not_finite) &&
           none_of<std::uint64_t>(kRowOffsets, first, last, is_not_finite) &&
           none_of<double>(kWeights, first, last, [](double weight) { return !std::isfinite(weight) || weight < 0; }) &&
           none_of<std::uint64_t>(kCounts, first, last, [&](std::uint64_t count) { return count > header_.rows; });
  }

  std::string_view file_;
  const Header& header_;
  Layout layout_;
};

/// False if the spellings do not describe the labels.
bool read_label_set(std::string_view spellings, std::uint64_t flags, Dataset& data) {
  LabelSet& set = data.label_set;
  set.words = (flags & kWordLabels) != 0;
  set.too_many = (flags & kTooManyLabels) != 0;
  if (set.too_many || spellings.empty()) return set.too_many ? !set.words : data.labels.empty();
  std::vector<double> values;
  for (std::string& spelling : split(spellings, '\n')) {
    const double value = set.words ? static_cast<double>(values.size()) : parse_number(spelling).value_or(NAN) + 0.0;
    if (!is_utf8(spelling) || !std::isfinite(value) || (!values.empty() && value <= values.back()) ||
        values.size() == kMostClasses)
      return false;
    values.push_back(value);
    set.distinct.push_back({value, std::move(spelling), data.name + ":1"});
  }
  const auto is_known = [&](double label) {
    return values.size() == 2 ? (label == values[0]) != (label == values[1])
                              : std::ranges::binary_search(values, label);
  };
  return std::ranges::all_of(data.labels, is_known);
}

std::string encoding_text(const std::string& path) {
  const MappedFile file(path);
  const Header header = read_header(printable(path), file.bytes());
  return std::string(file.bytes().substr(Layout(header).start[kEncoding], header.encoding_bytes));
}

bool ids_ascend(const FeatureSet& features) {
  const auto id_of = [&](std::uint32_t column) { return features.ids[column]; };
  return std::ranges::adjacent_find(features.columns_by_id, std::greater_equal<>(), id_of) ==
         features.columns_by_id.end();
}

}  // namespace

bool is_binary_data(const std::string& path) { return file_starts_with(path, kMagic); }

std::shared_ptr<const Encoding> encoding_of_binary(const std::string& path) {
  const std::string text = encoding_text(path);
  if (text.empty()) return nullptr;
  auto encoding = encoding_from_text(text);
  if (!encoding) refuse(printable(path), "corrupted");
  return encoding;
}

void check_encoding_of(const std::string& path, const Encoding* expected) {
  const std::string own = is_binary_data(path) ? encoding_text(path) : "";
  if (own == (expected == nullptr ? "" : encoding_to_text(*expected, false))) return;
  throw InputError(fmt::format("{}: {}.", printable(path),
                               expected == nullptr ? "it was converted from a table, but the model or the other data "
                                                     "was not, so their features differ. Use one kind"
                                                   : "its features are not encoded as those of the model or the other "
                                                     "data. Use the tables themselves, or convert them into one file"));
}

Dataset open_binary_data(const std::string& path, const StoragePlanner& plan_storage) {
  Dataset data;
  data.name = printable(path);
  const auto file = std::make_shared<MappedFile>(path);
  const Header header = read_header(data.name, file->bytes());
  const Storage storage = plan_storage(file->bytes().size(), header.rows);
  const Checker checker(file->bytes(), header);
  const bool is_sound = checker.is_sound(storage.paged_bytes != 0);
  file->check_unchanged();
  if (!is_sound) refuse(data.name, "corrupted");

  const auto kept = std::make_shared<std::pair<std::shared_ptr<MappedFile>, SpillSpace>>(
      file, SpillSpace{std::filesystem::path(path).parent_path(), storage.least_spilled});
  data.storage = kept;
  data.check_source = [file] { file->check_unchanged(); };
  data.matrix = SparseView{header.rows,
                           header.columns,
                           checker.section<std::uint64_t>(kOffsets).data(),
                           checker.section<std::uint32_t>(kIndices).data(),
                           checker.section<char>(kValues).data(),
                           static_cast<ValueType>(header.value_type),
                           storage.paged_bytes,
                           storage.least_spilled != 0 ? &kept->second : nullptr};
  data.range = header.range;
  data.features = {checker.section<std::uint64_t>(kIds), checker.section<std::uint64_t>(kCounts),
                   checker.section<std::uint32_t>(kColumnsById)};
  data.labels = checker.section<double>(kLabels);
  data.label_starts = checker.section<std::uint64_t>(kLabelStarts);
  data.weights = checker.section<double>(kWeights);
  data.offsets = checker.section<double>(kRowOffsets);
  data.has_offsets = !data.offsets.empty();
  data.groups = checker.section<std::uint64_t>(kGroups);
  data.total_rows = header.rows;
  data.total_nonzeros = header.nonzeros;
  if (!ids_ascend(data.features) || !read_label_set(bytes_of(checker.section<char>(kSpellings)), header.flags, data))
    refuse(data.name, "corrupted");
  return data;
}

}  // namespace sparsefit
