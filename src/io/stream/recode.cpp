#include "io/stream/recode.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <string>

#include "base/text.hpp"

namespace sparsefit {
namespace {

class RecodedSource final : public ByteSource {
 public:
  RecodedSource(std::unique_ptr<ByteSource> source, const std::string& encoding)
      : source_(std::move(source)), name_(printable(encoding)), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1)
      throw BrokenStream{"this system knows no encoding " + name_ + ". See `iconv --list`, or save the file as UTF-8."};
  }
  ~RecodedSource() override { iconv_close(converter_); }

  std::size_t read(std::span<char> out) override {
    while (handed_out_ == decoded_.size()) {
      if (broken_)
        throw BrokenStream{"the " + name_ +
                           " text is damaged or cut off, or in another encoding. Save the file again, as UTF-8."};
      if (!refill()) return 0;
    }
    const std::size_t count = decoded_.copy(out.data(), out.size(), handed_out_);
    handed_out_ += count;
    return count;
  }
  bool would_wait() override { return handed_out_ == decoded_.size() && source_->would_wait(); }

 private:
  /// False at the end.
  bool refill() {
    if (ended_) return false;
    const std::size_t count = source_->read(std::span(input_).subspan(unused_));
    unused_ += count;
    ended_ = count == 0;
    decoded_.clear();
    handed_out_ = 0;
    char* from = input_.data();
    const int error = convert(&from, &unused_);
    broken_ = error != 0 && (error != EINVAL || ended_);  // EINVAL is half a character, which the next read may finish
    std::char_traits<char>::move(input_.data(), from, unused_);
    if (ended_) convert(nullptr, nullptr);  // some encodings hold a letter back, in case an accent follows
    return true;
  }

  /// Appends to decoded_. Returns errno, or 0 if all was converted.
  int convert(char** from, std::size_t* left) {
    std::size_t room = 12 * unused_ + 64;  // in TSCII, one byte may be four letters of three bytes each
    decoded_.resize(decoded_.size() + room);
    char* to = decoded_.data() + decoded_.size() - room;
    const int error = iconv(converter_, from, left, &to, &room) == SIZE_MAX ? errno : 0;
    decoded_.resize(decoded_.size() - room);
    return error;
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  iconv_t converter_;
  std::string input_ = std::string(std::size_t{1} << 16, '\0');
  std::size_t unused_ = 0;  ///< the bytes at the start of input_
  std::string decoded_;
  std::size_t handed_out_ = 0;
  bool ended_ = false;
  bool broken_ = false;
};

class UndecidedSource final : public ByteSource {
 public:
  UndecidedSource(std::unique_ptr<ByteSource> source, std::string encoding)
      : source_(std::move(source)), encoding_(std::move(encoding)) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = source_->read(out);
    const auto is_plain = [](char byte) { return static_cast<signed char>(byte) > 0 && byte != '\x1B'; };
    if (encoding_.empty() || std::ranges::all_of(out.first(count), is_plain)) return count;
    std::string head(out.data(), count);
    for (char byte = 0; (head.back() & 0x80) != 0 && head.size() < count + 256 && source_->read({&byte, 1}) == 1;)
      head += byte;
    const bool stays = is_utf8(head) && head.find_first_of(std::string_view("\0\x1B", 2)) == std::string::npos;
    source_ = std::make_unique<PeekedSource>(std::move(head), std::move(source_));
    if (!stays) source_ = recode_to_utf8(std::move(source_), encoding_);
    encoding_.clear();
    return source_->read(out);
  }
  bool would_wait() override { return source_->would_wait(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string encoding_;  ///< empty once that is decided
};

}  // namespace

std::unique_ptr<ByteSource> recode_unless_utf8(std::unique_ptr<ByteSource> source, const std::string& encoding) {
  return std::make_unique<UndecidedSource>(std::move(source), encoding);
}

std::string marked_encoding(std::string_view head) {
  using std::string_view_literals::operator""sv;
  if (head.starts_with("\xFF\xFE\0\0"sv) || head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  return head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") ? "UTF-16" : "";
}

std::unique_ptr<ByteSource> recode_to_utf8(std::unique_ptr<ByteSource> source, const std::string& encoding) {
  return std::make_unique<RecodedSource>(std::move(source), encoding);
}

}  // namespace sparsefit
