#pragma once

#include <memory>

#include "io/stream/byte_source.hpp"

namespace sparsefit {

/// The encoding whose byte-order mark starts `head`; empty for none and for UTF-8.
std::string marked_encoding(std::string_view head);

/// `encoding` is a name that iconv knows.
std::unique_ptr<ByteSource> recode_to_utf8(std::unique_ptr<ByteSource> source, const std::string& encoding);

/// The same, unless the first bytes beyond plain ASCII are UTF-8.
std::unique_ptr<ByteSource> recode_unless_utf8(std::unique_ptr<ByteSource> source, const std::string& encoding);

}  // namespace sparsefit
