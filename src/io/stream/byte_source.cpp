#include "io/stream/byte_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/decompress.hpp"
#include "io/stream/file_stamp.hpp"
#include "io/stream/recode.hpp"
#include "runtime/scratch_file.hpp"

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
      : FileSource(path, path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  FileSource(const std::string& path, int descriptor) : descriptor_(descriptor) {
    if (descriptor_ < 0) refuse_to_open(path, "");
    if (fstat(descriptor_, &opened_) == 0 && S_ISDIR(opened_.st_mode)) {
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
      if (count == 0 && was_cut_or_rewritten()) {
        throw BrokenStream{"the file shrank or was rewritten while it was read. Run again once it is complete."};
      }
      if (count >= 0) return last_count_ = static_cast<std::size_t>(count);
      if (errno != EINTR) throw BrokenStream{fmt::format("cannot read: {}. Check the disk.", std::strerror(errno))};
    }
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

  int descriptor_;
  struct stat opened_{};
  std::size_t last_count_ = 0;
};

/// Lets the first bytes be examined, also of a pipe, and then hands them out again.
class PeekedSource final : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)), head_(16, '\0') {
    std::size_t filled = 0;
    // No signature holds a line end, so a short first row on a pipe need not wait for the next.
    for (std::size_t count = 1; count > 0 && filled < head_.size() && head_.find('\n') == std::string::npos;
         filled += count)
      count = source_->read(std::span(head_).subspan(filled));
    head_.resize(filled);
  }
  [[nodiscard]] std::string head() const { return head_; }

  std::size_t read(std::span<char> out) override {
    if (head_.empty()) return source_->read(out);
    const std::size_t count = head_.copy(out.data(), out.size());
    head_.erase(0, count);
    return count;
  }
  bool would_wait() override { return head_.empty() && source_->would_wait(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "<stdin>" : printable(path); }

void check_readable(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (path == "-" || access(path.c_str(), R_OK) == 0) continue;
    if (parse_number(path))
      refuse_to_open(path, " To hold out some of the rows, pass --holdout SHARE, or use `sparsefit cv --folds K`.");
    const bool may_be_output = paths.size() > 1 && &path == &paths.back();
    refuse_to_open(path, may_be_output ? " To write a file, pass -o FILE." : "");
  }
}

StreamCopy::StreamCopy(const std::string& path) : descriptor_(open_scratch_file("")) {
  std::string block(std::size_t{1} << 18, '\0');
  try {
    FileSource source(path);
    while (const std::size_t count = source.read(block)) {
      if (write(descriptor_, block.data(), count) == static_cast<ssize_t>(count)) continue;
      throw BrokenStream{
          "cannot keep a copy of the stream to read it twice. Free some space in TMPDIR, or name a file."};
    }
  } catch (const BrokenStream& broken) {
    close(descriptor_);
    throw InputError(fmt::format("{}: {}", display_name(path), broken.reason));
  }
}

StreamCopy::~StreamCopy() { close(descriptor_); }

int StreamCopy::reopen() const {
  lseek(descriptor_, 0, SEEK_SET);
  return dup(descriptor_);
}

std::unique_ptr<ByteSource> open_text(const std::string& path, const std::string& encoding, const StreamCopy* copy) {
  try {
    auto source = std::make_unique<PeekedSource>(copy == nullptr ? std::make_unique<FileSource>(path)
                                                                 : std::make_unique<FileSource>(path, copy->reopen()));
    if (auto decoder = decoder_for(source->head())) {
      source = std::make_unique<PeekedSource>(decompress(std::move(source), std::move(decoder)));
    }
    const std::string head = source->head();
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
      return recode_to_utf8(std::move(source), "UTF-16");
    if (encoding.empty() || head.starts_with("\xEF\xBB\xBF")) return source;
    return recode_to_utf8(std::move(source), encoding);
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
