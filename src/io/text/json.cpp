#include "io/text/json.hpp"

#include "data/dataset.hpp"

namespace sparsefit {

Json parse_json(std::string_view text, const Json::parser_callback_t& keep) { return Json::parse(text, keep); }

Json try_parse_json(std::string_view text) { return Json::parse(text, nullptr, false); }

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json id_to_json(std::uint64_t id) { return id > kLargestExactInteger ? Json(std::to_string(id)) : Json(id); }

}  // namespace sparsefit
