#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/descriptors.hpp"

namespace sparsefit {

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;
  /// Fills a prefix of `out` and returns its length, which is 0 only at the end. Throws BrokenStream.
  virtual std::size_t read(std::span<char> out) = 0;
  /// Whether read() would have to wait for another program to write more.
  virtual bool would_wait() { return false; }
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
  PeekedSource(std::string head, std::unique_ptr<ByteSource> rest) : source_(std::move(rest)), head_(std::move(head)) {}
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

/// A stream that cannot go on. The reader adds the place.
struct BrokenStream {
  std::string reason;
};

/// How messages name `path`.
std::string display_name(const std::string& path);

/// All that a pipe delivers, in a scratch file, so that it can be read again.
Descriptor copy_stream(const std::string& path);

/// False also for "-", and for a path that cannot be looked up.
bool names_regular_file(const std::string& path);

/// Opens a file, or standard input for "-", as UTF-8. Compression is recognised by content, and a byte-order mark
/// overrides `encoding`. With a `copy`, which has one reader at a time, the path only names it.
std::unique_ptr<ByteSource> open_text(const std::string& path, const std::string& encoding = {},
                                      const Descriptor* copy = nullptr);

/// Runs `read`. Damaged compression shows as bad text long before its checksum fails, so an InputError about one of
/// the files gives way to any damage in it.
void blaming_damage(const std::vector<std::string>& paths, const std::function<void()>& read);

/// Reads until `out` is full or the source ends.
std::size_t read_fully(ByteSource& source, std::span<char> out);

/// The whole of open_text(path) without a byte-order mark, refused if longer than `most_bytes`.
/// `check_head` sees its first few kB before the rest is read.
std::string read_text(const std::string& path, std::size_t most_bytes,
                      const std::function<void(std::string_view)>& check_head = {});

/// Refuses a missing file before any time is spent on the others.
void check_readable(const std::vector<std::string>& paths);

}  // namespace sparsefit
