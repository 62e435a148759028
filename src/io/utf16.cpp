#include "io/utf16.hpp"

#include <string>

namespace sparsefit {
namespace {

// Written out because iconv loads its UTF-16 module from a package that minimal systems lack.
class Utf16Source final : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<ByteSource> source, std::endian order) : source_(std::move(source)), order_(order) {}

  std::size_t read(std::span<char> out) override {
    while (handed_out_ == decoded_.size()) {
      if (broken_) throw BrokenStream{"the UTF-16 text is damaged or cut off. Save the file again, as UTF-8."};
      if (!refill()) return 0;
    }
    const std::size_t count = decoded_.copy(out.data(), out.size(), handed_out_);
    handed_out_ += count;
    return count;
  }

 private:
  bool refill() {
    decoded_.clear();
    handed_out_ = 0;
    const std::size_t count = read_fully(*source_, input_);
    const std::size_t high = order_ == std::endian::big ? 0 : 1;
    const auto byte = [&](std::size_t index) -> char32_t { return static_cast<unsigned char>(input_[index]); };
    for (std::size_t at = 0; at + 1 < count && !broken_; at += 2) take(byte(at + high) << 8 | byte(at + 1 - high));
    broken_ = broken_ || count % 2 == 1 || (count == 0 && surrogate_ != 0);
    return count > 0 || broken_;
  }

  void take(char32_t unit) {
    const bool is_second_half = (unit & 0xFC00) == 0xDC00;
    if (is_second_half != (surrogate_ != 0)) {
      broken_ = true;
    } else if (is_second_half) {
      encode(0x10000 + ((surrogate_ & 0x3FF) << 10 | (unit & 0x3FF)));
      surrogate_ = 0;
    } else if ((unit & 0xFC00) == 0xD800) {
      surrogate_ = unit;
    } else {
      encode(unit);
    }
  }

  void encode(char32_t character) {
    if (character < 0x80) {
      decoded_ += static_cast<char>(character);
      return;
    }
    unsigned tail = 1U + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
    decoded_ += static_cast<char>(0xFF80U >> tail | character >> 6 * tail);
    while (tail-- > 0) decoded_ += static_cast<char>(0x80 | (character >> 6 * tail & 0x3F));
  }

  std::unique_ptr<ByteSource> source_;
  std::endian order_;
  std::string input_ = std::string(std::size_t{1} << 16, '\0');
  std::string decoded_;
  std::size_t handed_out_ = 0;
  char32_t surrogate_ = 0;
  bool broken_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> utf16_to_utf8(std::unique_ptr<ByteSource> source, std::endian order) {
  return std::make_unique<Utf16Source>(std::move(source), order);
}

}  // namespace sparsefit
