#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/stream/byte_source.hpp"

namespace sparsefit {

/// One compression library behind a common call.
class Decoder {
 public:
  enum class State : unsigned char { inside, at_end, damaged, out_of_memory };

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Drops what it used from the front of both spans. After `at_end` it accepts a further stream.
  virtual State decode(std::span<char>& in, std::span<char>& out) = 0;
};

/// The decoder for a file that starts with `head`: gzip, bzip2, xz, zstd, or null.
std::unique_ptr<Decoder> decoder_for(std::string_view head);

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, std::unique_ptr<Decoder> decoder);

}  // namespace sparsefit
