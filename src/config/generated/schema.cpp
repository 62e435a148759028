#include "config/generated/generated.hpp"
#include "config/option_values.hpp"
#include "config/penalty_keys.hpp"

namespace sparsefit {
namespace {

Json number_schema(const char* type, const Range& range) {
  Json schema{{"type", type}};
  if (std::isfinite(range.lowest)) schema[range.excludes_lowest ? "exclusiveMinimum" : "minimum"] = range.lowest;
  if (std::isfinite(range.highest)) schema[range.excludes_highest ? "exclusiveMaximum" : "maximum"] = range.highest;
  return schema;
}

Json value_schema(const OptionSpec& option) {
  if (option.is_switch()) return {{"type", "boolean"}};
  Json text = option.choices.empty() ? Json{{"type", "string"}, {"minLength", 1}} : Json{{"enum", option.choices}};
  if (option.takes_commas() && option.choices.empty()) text = number_schema("number", option.range);
  if (option.takes_names()) text = {{"type", {"string", "integer"}}};
  if (option.is_list()) return {{"anyOf", {text, {{"type", "array"}, {"items", text}, {"minItems", 1}}}}};
  if (option.takes_number_as_text()) return {{"type", {"string", "number"}}};
  if (option.takes_label_map()) return {{"type", {"string", "object"}}, {"additionalProperties", {{"type", "number"}}}};
  if (option.holds<std::string>()) return text;
  return number_schema(option.is_whole() ? "integer" : "number", option.range);
}

Json any_of_keys(const PenaltySpelling& spelling) {
  const auto [first, second] = spelling.keys;
  return {{"anyOf", {{{"required", {first}}}, {{"required", {second}}}}}};
}

}  // namespace

Json config_schema() {
  Json properties{{"$schema", {{"type", "string"}}}};
  for (const OptionSpec& option : option_table()) {
    if (option.kept == Kept::nowhere) continue;
    Json schema = value_schema(option);
    const Json fallback = value_of(option, Settings());
    schema["description"] = (fallback == true ? "If false: " : "") + std::string(option.help);
    if (!fallback.is_null()) schema["default"] = fallback;
    properties[std::string(option.key)] = schema;
  }
  return {{"$schema", "https://json-schema.org/draft/2020-12/schema"},
          {"title", "sparsefit training config"},
          {"type", "object"},
          {"properties", properties},
          {"additionalProperties", false},
          {"not", {{"allOf", {any_of_keys(kPenaltyByStrength), any_of_keys(kDirectPenalty)}}}}};
}

Json experiment_schema() {
  Json schema = config_schema();
  schema["title"] = "sparsefit experiment";
  Json& properties = schema["properties"];
  for (const OptionSpec& option : option_table()) {
    if (!option.is_for_experiments()) properties.erase(std::string(option.key));
  }
  Json grid{{"type", "object"},
            {"additionalProperties", false},
            {"description", "Every combination of these values is run."}};
  Json run{{"type", "object"}, {"additionalProperties", false}, {"required", {"name"}}};
  run["properties"]["name"] = {{"type", "string"}, {"minLength", 1}};
  for (const auto& property : properties.items()) {
    const std::string& key = property.key();
    if (key == "$schema" || key == "output" || key == "folds" || key == "fold_file") continue;
    run["properties"][key] = {{"$ref", "#/properties/" + key}};
    grid["properties"][key] = {{"type", "array"}, {"minItems", 1}, {"items", run["properties"][key]}};
  }
  properties["grid"] = grid;
  properties["runs"] = {{"type", "array"}, {"minItems", 1}, {"items", run}};
  return schema;
}

}  // namespace sparsefit
