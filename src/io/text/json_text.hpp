#pragma once

#include <string>
#include <string_view>

namespace sparsefit {

constexpr int kDeepestJson = 32;

/// Whether the text begins as a JSON object does, and not as a label such as {a}.
bool starts_json(std::string_view text);

/// "line:column: cause" for an error of the JSON parser, which stopped after `bytes_read` bytes of `text`.
std::string describe_json_error(std::string_view text, std::size_t bytes_read, std::string_view library_message);

}  // namespace sparsefit
