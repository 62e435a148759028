#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// The parser and the printer take seconds to compile, so all text goes through these.
namespace sparsefit {

using Json = nlohmann::ordered_json;

/// Throws Json::exception.
Json parse_json(std::string_view text, const Json::parser_callback_t& keep = nullptr);

/// Bad text gives a discarded value.
Json try_parse_json(std::string_view text);

/// Text that is not UTF-8, as a path may be, gets replacement characters instead of failing.
std::string dump_json(const Json& value, int indent = -1);

/// A number, or a string if some JSON readers would round it.
Json id_to_json(std::uint64_t id);

}  // namespace sparsefit
