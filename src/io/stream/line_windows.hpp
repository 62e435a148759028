#pragma once

#include <memory>
#include <string>

#include "io/stream/byte_source.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

/// Takes a line off the front, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// The number of LFs, CRLFs and CRs.
std::uint64_t count_lines(std::string_view text);

/// Cuts a stream into windows of whole lines.
class LineWindows {
 public:
  /// Readable bytes after a window's text, for parsers that load eight bytes at a time.
  static constexpr std::size_t kPadding = 16;
  static constexpr std::size_t kLongestLine = std::size_t{1} << 30;

  /// If `is_prompt`, a window ends early rather than wait for a pipe.
  LineWindows(std::unique_ptr<ByteSource> source, std::size_t window_bytes, bool is_prompt = false,
              std::size_t longest_line = kLongestLine)
      : source_(std::move(source)), window_bytes_(window_bytes), is_prompt_(is_prompt), longest_line_(longest_line) {}

  /// Fills `text` with lines, the last one ended too. Returns false at the end. Before throwing
  /// BrokenStream it hands out every complete line, so that the caller knows the place.
  bool next(Buffer<char>& text);
  /// Why the stream breaks after the lines that were read so far; empty if it does not.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// Always false unless the windows are prompt.
  bool would_wait() { return is_prompt_ && !ended_ && source_->would_wait(); }

 private:
  void read_more(Buffer<char>& text);

  std::unique_ptr<ByteSource> source_;
  std::size_t window_bytes_;
  bool is_prompt_;
  std::size_t longest_line_;
  std::string unfinished_line_;
  std::string failure_;
  bool ended_ = false;
};

}  // namespace sparsefit
