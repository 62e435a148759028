#pragma once

#include <bit>
#include <memory>

#include "io/byte_source.hpp"

namespace sparsefit {

std::unique_ptr<ByteSource> utf16_to_utf8(std::unique_ptr<ByteSource> source, std::endian order);

}  // namespace sparsefit
