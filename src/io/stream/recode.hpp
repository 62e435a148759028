#pragma once

#include <memory>

#include "io/stream/byte_source.hpp"

namespace sparsefit {

/// `encoding` is a name that iconv knows.
std::unique_ptr<ByteSource> recode_to_utf8(std::unique_ptr<ByteSource> source, const std::string& encoding);

}  // namespace sparsefit
