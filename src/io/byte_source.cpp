#include "io/byte_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/decompress.hpp"
#include "io/utf16.hpp"

namespace sparsefit {
namespace {

[[noreturn]] void refuse_to_open(const std::string& path, std::string_view hint) {
  const int error = errno;
  throw InputError(fmt::format("{}: cannot open: {}. Check the path and its permissions.{}", display_name(path),
                               std::strerror(error), hint));
}

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::string& path)
      : descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) refuse_to_open(path, "");
    struct stat status{};
    if (fstat(descriptor_, &status) == 0 && S_ISDIR(status.st_mode)) {
      close(descriptor_);
      throw InputError(fmt::format("{}: this is a folder. Name the files in it.", display_name(path)));
    }
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  std::size_t read(std::span<char> out) override {
    for (;;) {
      const ssize_t count = ::read(descriptor_, out.data(), out.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) throw BrokenStream{fmt::format("cannot read: {}. Check the disk.", std::strerror(errno))};
    }
  }

 private:
  int descriptor_;
};

/// Lets the first bytes be examined, also of a pipe, and then hands them out again.
class PeekedSource final : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)), head_(16, '\0') {
    head_.resize(read_fully(*source_, head_));
  }
  [[nodiscard]] std::string head() const { return head_; }

  std::size_t read(std::span<char> out) override {
    if (head_.empty()) return source_->read(out);
    const std::size_t count = head_.copy(out.data(), out.size());
    head_.erase(0, count);
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "<stdin>" : printable(path); }

void check_readable(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (path == "-" || access(path.c_str(), R_OK) == 0) continue;
    if (parse_number(path)) refuse_to_open(path, " To hold out some of the rows, use `sparsefit cv --folds K`.");
    const bool may_be_output = paths.size() > 1 && &path == &paths.back();
    refuse_to_open(path, may_be_output ? " To write a file, pass -o FILE." : "");
  }
}

std::unique_ptr<ByteSource> open_text(const std::string& path) {
  try {
    auto source = std::make_unique<PeekedSource>(std::make_unique<FileSource>(path));
    if (auto decoder = decoder_for(source->head())) {
      source = std::make_unique<PeekedSource>(decompress(std::move(source), std::move(decoder)));
    }
    const std::string head = source->head();
    if (head.starts_with("\xFF\xFE")) return utf16_to_utf8(std::move(source), std::endian::little);
    if (head.starts_with("\xFE\xFF")) return utf16_to_utf8(std::move(source), std::endian::big);
    return source;
  } catch (const BrokenStream& broken) {
    throw InputError(fmt::format("{}:1:1: {}", display_name(path), broken.reason));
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

std::string read_text(const std::string& path, std::size_t most_bytes) {
  const auto source = open_text(path);
  std::string text;
  try {
    for (std::size_t filled = 0; filled == text.size();) {
      text.resize(std::min(2 * filled + 4096, most_bytes + 1));
      filled += read_fully(*source, std::span(text).subspan(filled));
      if (filled > most_bytes) {
        throw InputError(fmt::format("{}: larger than the limit of {}. Check that this is the right file.",
                                     display_name(path), format_bytes(most_bytes)));
      }
      if (filled < text.size()) {
        text.resize(filled);
        break;
      }
    }
  } catch (const BrokenStream& broken) {
    throw InputError(fmt::format("{}: {}", display_name(path), broken.reason));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace sparsefit
