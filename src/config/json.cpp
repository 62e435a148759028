#include "config/json.hpp"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/byte_source.hpp"
#include "io/text/json_text.hpp"

namespace sparsefit {

namespace {

/// By the text at which the parser stopped.
const char* remedy_for_json(std::string_view rest) {
  if (rest.starts_with("```")) return "Remove the lines of ``` around the object";
  if (rest.starts_with("NaN") || rest.starts_with("Infinity"))
    return "JSON has no NaN or Infinity: give a number, or leave the key out";
  return "Write strict JSON: double quotes, no comments, no trailing commas";
}

}  // namespace

Json read_json_object(const std::string& path) {
  constexpr std::size_t kLargestConfig = 16'000'000;
  const std::string name = display_name(path);
  std::string text;
  try {
    text = read_text(path, kLargestConfig);
  } catch (const InputError& error) {
    throw UsageError(error.what());
  }
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepestJson) {
      throw UsageError(fmt::format("{}: nested more than {} deep. Write one flat object.", name, kDeepestJson));
    }
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event != Json::parse_event_t::key) return true;
    if (!keys.back().insert(value.get<std::string>()).second) {
      throw UsageError(fmt::format("{}: the key {} appears twice. Keep one.", name, quote(value.get<std::string>())));
    }
    if (keys.back().size() > 1000) throw UsageError(name + ": an object has over 1,000 keys. Check the file.");
    return true;
  };
  // The parser would take a NUL byte for the end of the text and ignore the rest.
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    throw UsageError(
        fmt::format("{}:{}. Save the file as UTF-8.", name, describe_json_error(text, nul + 1, " - a NUL byte")));
  }
  Json object;
  try {
    object = parse_json(text, check);
  } catch (const Json::parse_error& error) {
    throw UsageError(
        fmt::format("{}:{}. {}.", name, describe_json_error(text, error.byte, error.what()),
                    remedy_for_json(std::string_view(text).substr(std::min(error.byte - 1, text.size())))));
  } catch (const Json::out_of_range&) {
    throw UsageError(name + ": a number overflows. Keep numbers below 1e308.");
  }
  if (!object.is_object()) throw UsageError(name + R"(:1:1: not a JSON object. Write options as {"C": 10}.)");
  return object;
}

}  // namespace sparsefit
