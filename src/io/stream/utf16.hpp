#pragma once

#include <memory>

#include "io/stream/byte_source.hpp"

namespace sparsefit {

/// The source starts with a byte-order mark.
std::unique_ptr<ByteSource> utf16_to_utf8(std::unique_ptr<ByteSource> source);

}  // namespace sparsefit
