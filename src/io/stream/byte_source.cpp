#include "io/stream/byte_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "io/stream/arrow_marks.hpp"
#include "io/stream/decompress.hpp"
#include "io/stream/file_stamp.hpp"
#include "io/stream/recode.hpp"

namespace sparsefit {
namespace {

[[noreturn]] void refuse_to_open(const std::string& path, std::string_view hint) {
  const int error = errno;
  throw InputError(fmt::format("{}: cannot open: {}. Check the path and its permissions.{}", display_name(path),
                               std::strerror(error), hint));
}

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::string& path, const Descriptor* copy = nullptr)
      : descriptor_(copy != nullptr || path == "-"
                        ? fcntl(copy != nullptr ? int{*copy} : STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)) {
    if (descriptor_ < 0) refuse_to_open(path, "");
    if (copy != nullptr) lseek(descriptor_, 0, SEEK_SET);
    if (fstat(descriptor_, &opened_) == 0 && S_ISDIR(opened_.st_mode))
      throw InputError(fmt::format("{}: this is a folder. Name the files in it.", display_name(path)));
  }

  std::size_t read(std::span<char> out) override {
    if (ended_) return 0;  // a terminal would wait for a second Ctrl-D
    const ssize_t count = read_some(descriptor_, out);
    if (count < 0)
      throw BrokenStream{fmt::format("cannot read: {}. Check the disk or the pipe.", std::strerror(errno))};
    if (count == 0 && was_cut_or_rewritten())
      throw BrokenStream{"the file shrank or was rewritten while it was read. Run again once it is complete."};
    ended_ = count == 0;
    return last_count_ = static_cast<std::size_t>(count);
  }

  bool would_wait() override {
    // A writer that fills whole pages is streaming, and gets a moment to keep up.
    constexpr std::size_t kPage = 4096;
    constexpr int kGraceMilliseconds = 2;
    pollfd wanted{descriptor_, POLLIN, 0};
    return !S_ISREG(opened_.st_mode) && poll(&wanted, 1, last_count_ >= kPage ? kGraceMilliseconds : 0) == 0;
  }

 private:
  /// Call at the end of the file. One that has only grown is fine.
  [[nodiscard]] bool was_cut_or_rewritten() const {
    if (!S_ISREG(opened_.st_mode)) return false;
    const FileStamp then(opened_);
    const FileStamp now = FileStamp::of(descriptor_);
    return now != then && (now.size <= then.size || lseek(descriptor_, 0, SEEK_CUR) < then.size);
  }

  Descriptor descriptor_;
  struct stat opened_{};
  std::size_t last_count_ = 0;
  bool ended_ = false;
};

/// Why a compressed file cannot be unpacked; empty if it can, or if that takes long to learn.
std::string damage_in(const std::string& path) {
  constexpr double kMostSeconds = 2;
  if (!names_regular_file(path)) return {};
  try {
    auto packed = std::make_unique<PeekedSource>(std::make_unique<FileSource>(path));
    if (!is_compressed(packed->head())) return {};
    const auto source = decompress(std::move(packed));
    std::string block(std::size_t{1} << 18, '\0');
    for (const Stopwatch clock; clock.seconds() < kMostSeconds && source->read(block) > 0;) {
    }
    return {};
  } catch (const BrokenStream& broken) {
    return broken.reason;
  }
}

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "<stdin>" : printable(path); }

bool names_regular_file(const std::string& path) {
  std::error_code error;
  return path != "-" && std::filesystem::is_regular_file(path, error);
}

void check_readable(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (path == "-" || access(path.c_str(), R_OK) == 0) continue;
    if (parse_number(path))
      refuse_to_open(path, " To hold out some of the rows, pass ‹holdout› SHARE, or use `sparsefit cv ‹folds› K`.");
    const bool may_be_output = paths.size() > 1 && &path == &paths.back();
    refuse_to_open(path, may_be_output ? " To write a file, pass -o FILE." : "");
  }
}

Descriptor copy_stream(const std::string& path) {
  Descriptor copy = open_scratch_file(temporary_folder());
  std::string block(std::size_t{1} << 18, '\0');
  try {
    FileSource source(path);
    while (const std::size_t count = source.read(block)) {
      if (write_all(copy, {block.data(), count})) continue;
      throw BrokenStream{fmt::format(
          "cannot keep a copy of the stream to read it twice: {}. Free some space in TMPDIR, or name a file.",
          std::strerror(errno))};
    }
  } catch (const BrokenStream& broken) {
    throw InputError(fmt::format("{}: {}", display_name(path), broken.reason));
  }
  return copy;
}

std::unique_ptr<ByteSource> open_text(const std::string& path, const std::string& encoding, const Descriptor* copy) {
  try {
    auto source = std::make_unique<PeekedSource>(std::make_unique<FileSource>(path, copy));
    const bool is_packed = is_compressed(source->head());
    if (is_packed) source = std::make_unique<PeekedSource>(decompress(std::move(source)));
    const std::string head = source->head();
    if (starts_arrow_data(head))
      throw MisplacedArrowData(
          display_name(path) + ": this is a Parquet or Arrow table. " +
          (is_packed || !names_regular_file(path)
               ? "It is not read from a pipe or an archive: save it as a plain file, and name that."
               : "It can only be the data, with ‹target› or for a model of a table."));
    if (const std::string marked = marked_encoding(head); !marked.empty())
      return recode_to_utf8(std::move(source), marked);
    if (encoding.empty() || head.starts_with("\xEF\xBB\xBF")) return source;
    return recode_to_utf8(std::move(source), encoding);
  } catch (const BrokenStream& broken) {
    throw InputError(fmt::format("{}:1:1: {}", display_name(path), broken.reason));
  }
}

void blaming_damage(const std::vector<std::string>& paths, const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const auto path = std::ranges::find_if(
        paths, [&](const std::string& own) { return message.starts_with(display_name(own) + ':'); });
    const std::string damage = path == paths.end() ? "" : damage_in(*path);
    if (message.ends_with(damage)) throw;
    throw InputError(fmt::format("{}: {}", display_name(*path), damage));
  }
}

std::size_t read_fully(ByteSource& source, std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const std::size_t count = source.read(out.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

std::string read_text(const std::string& path, std::size_t most_bytes,
                      const std::function<void(std::string_view)>& check_head) {
  const auto source = open_text(path);
  std::string text;
  try {
    std::size_t filled = 0;
    while (filled == text.size()) {
      text.resize(std::min(2 * filled + 4096, most_bytes + 1));
      const bool is_head = filled == 0;
      filled += read_fully(*source, std::span(text).subspan(filled));
      if (is_head && check_head) check_head({text.data(), filled});
      if (filled > most_bytes)
        throw InputError(fmt::format("{}: larger than the limit of {}. Check that this is the right file.",
                                     display_name(path), format_bytes(most_bytes)));
    }
    text.resize(filled);
  } catch (const BrokenStream& broken) {
    throw InputError(fmt::format("{}: {}", display_name(path), broken.reason));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace sparsefit
