#pragma once

#include <string>
#include <string_view>

namespace sparsefit {

constexpr int kDeepestJson = 32;

/// "line:column: cause" for an error of the JSON parser, which stopped after `bytes_read` bytes of `text`.
std::string describe_json_error(std::string_view text, std::size_t bytes_read, std::string_view library_message);

}  // namespace sparsefit
