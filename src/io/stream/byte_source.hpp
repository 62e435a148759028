#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sparsefit {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills a prefix of `out` and returns its length, which is 0 only at the end. Throws BrokenStream.
  virtual std::size_t read(std::span<char> out) = 0;
  /// Whether read() would have to wait for another program to write more.
  virtual bool would_wait() { return false; }
};

/// A stream that cannot go on. The reader adds the place.
struct BrokenStream {
  std::string reason;
};

/// How messages name `path`.
std::string display_name(const std::string& path);

/// All that a pipe delivers, in a scratch file, so that it can be read again.
class StreamCopy {
 public:
  explicit StreamCopy(const std::string& path);
  StreamCopy(const StreamCopy&) = delete;
  StreamCopy& operator=(const StreamCopy&) = delete;
  ~StreamCopy();

  /// A descriptor at the start, for one reader at a time.
  [[nodiscard]] int reopen() const;

 private:
  int descriptor_;
};

/// Opens a file, or standard input for "-", as UTF-8. Compression is recognised by content, and a byte-order mark
/// overrides `encoding`. With a `copy`, the path only names it.
std::unique_ptr<ByteSource> open_text(const std::string& path, const std::string& encoding = {},
                                      const StreamCopy* copy = nullptr);

/// Runs `read`. Damaged compression shows as bad text long before its checksum fails, so an InputError about one of
/// the files gives way to any damage in it.
void blaming_damage(const std::vector<std::string>& paths, const std::function<void()>& read);

/// Reads until `out` is full or the source ends.
std::size_t read_fully(ByteSource& source, std::span<char> out);

/// The whole of open_text(path) without a byte-order mark, refused if longer than `most_bytes`.
std::string read_text(const std::string& path, std::size_t most_bytes);

/// Refuses a missing file before any time is spent on the others.
void check_readable(const std::vector<std::string>& paths);

}  // namespace sparsefit
