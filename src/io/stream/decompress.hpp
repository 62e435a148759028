#pragma once

#include "io/stream/byte_source.hpp"

namespace sparsefit {

/// Whether a file that starts with `head` is gzip, bzip2, xz or zstd.
bool is_compressed(std::string_view head);

/// For a source whose head is compressed.
std::unique_ptr<ByteSource> decompress(std::unique_ptr<PeekedSource> source);

}  // namespace sparsefit
