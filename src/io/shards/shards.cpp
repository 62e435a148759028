#include "io/shards/shards.hpp"

#include <filesystem>
#include <fstream>
#include <numeric>

#include "base/error.hpp"
#include "base/message.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/libsvm/row_parser.hpp"
#include "io/stream/decompress.hpp"
#include "io/stream/line_windows.hpp"
#include "io/stream/recode.hpp"

namespace sparsefit {
namespace {

bool can_be_cut(const std::string& path) {
  if (is_binary_data(path)) return true;
  std::string head(16, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  if (is_compressed(head) || !marked_encoding(head).empty()) return false;
  Buffer<char> text;
  ParsedRows rows;
  try {
    if (!LineWindows(open_text(path), 4096).next(text)) return false;
    parse_rows(bytes_of(text), RowStart::weighted_label, true, rows);
  } catch (const BrokenStream&) {
    return false;               // whoever reads it reports that
  } catch (const TextFault&) {  // NOLINT(bugprone-empty-catch): the rows may start in another way
  }
  return !rows.promised_rows || rows.counts_line == 0;  // only the part with the first line looks for counts
}

/// The first line start at or after this share of the file.
std::streamoff line_start(const std::string& path, double share) {
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(path));
  auto place = static_cast<std::streamoff>(share * static_cast<double>(size));
  if (place == 0) return 0;
  std::ifstream file(path, std::ios::binary);
  file.seekg(place - 1);
  for (char letter = 0; file.get(letter); ++place) {
    if (letter == '\n' || (letter == '\r' && file.peek() != '\n')) break;
  }
  return std::min(place, size);
}

class PartSource final : public ByteSource {
 public:
  explicit PartSource(const FilePart& part) : file_(part.path, std::ios::binary) {
    const std::streamoff begin = line_start(part.path, part.from);
    left_ = line_start(part.path, part.to) - begin;
    file_.seekg(begin);
  }

  std::size_t read(std::span<char> out) override {
    const std::streamoff count = std::min<std::streamoff>(left_, std::ssize(out));
    if (!file_.read(out.data(), count))
      throw BrokenStream{"cannot read. Check the disk, and that the file is not being changed."};
    left_ -= count;
    return static_cast<std::size_t>(count);
  }

 private:
  std::ifstream file_;
  std::streamoff left_;
};

}  // namespace

void check_shareable(const std::string& path) {
  if (!names_regular_file(path))
    throw InputError(display_name(path) +
                     ": the ranks can share only regular files. Save the data where all of them see it.");
}

std::vector<FilePart> share_of(const std::vector<std::string>& paths, const Cluster& cluster) {
  std::vector<double> sizes;
  for (const std::string& path : paths) {
    if (cluster.size() > 1) check_shareable(path);
    sizes.push_back(cluster.size() > 1 ? static_cast<double>(std::filesystem::file_size(path)) + 1 : 1);
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const auto boundary = [&](std::size_t rank) {
    return total * static_cast<double>(rank) / static_cast<double>(cluster.size());
  };
  const double begin = boundary(cluster.rank());
  const double end = boundary(cluster.rank() + 1);
  std::vector<FilePart> parts;
  double start = 0;
  for (std::size_t index = 0; index < paths.size(); start += sizes[index++]) {
    const FilePart part{paths[index], std::max((begin - start) / sizes[index], 0.0),
                        std::min((end - start) / sizes[index], 1.0), index};
    if (part.from >= part.to) continue;
    if (part.is_whole() || can_be_cut(part.path)) {
      parts.push_back(part);
    } else if (part.from <= 0.5 && part.to > 0.5) {
      parts.push_back({part.path, 0, 1, index});
    }
  }
  return parts;
}

std::unique_ptr<ByteSource> open_part(const FilePart& part) {
  if (part.is_whole()) return open_text(part.path);
  return std::make_unique<PartSource>(part);
}

bool starts_file(const FilePart& part) { return part.from == 0 || line_start(part.path, part.from) == 0; }

std::uint64_t lines_before(const FilePart& part) {
  if (part.from == 0) return 0;
  LineWindows windows(std::make_unique<PartSource>(FilePart{part.path, 0, part.from}), std::size_t{1} << 20);
  std::uint64_t lines = 0;
  for (Buffer<char> text; windows.next(text);) lines += count_lines(bytes_of(text));
  return lines;
}

}  // namespace sparsefit
