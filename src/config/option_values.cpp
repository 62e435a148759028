#include "config/option_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "config/foreign_names.hpp"

namespace sparsefit {
namespace {

bool is_plain_text(const Json& value) {
  return value.is_string() && !value.get_ref<const std::string&>().empty() &&
         value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

// Each returns false for a value that the option does not take.
bool take(const OptionSpec& /*option*/, const Json& value, bool& target) {
  if (value.is_boolean()) target = value.get<bool>();
  return value.is_boolean();
}

bool take(const OptionSpec& option, const Json& value, double& target) {
  if (!value.is_number() || !option.range.contains(value.get<double>())) return false;
  target = value.get<double>();
  return true;
}

bool take(const OptionSpec& option, const Json& value, std::int64_t& target) {
  double number = 0;
  if (!take(option, value, number) || number != std::floor(number)) return false;
  if (value.is_number_float() ? number > 0x1p53 : value.get<std::uint64_t>() > INT64_MAX) return false;
  target = value.get<std::int64_t>();
  return true;
}

template <class Value>
bool take(const OptionSpec& option, const Json& value, std::optional<Value>& target) {
  return take(option, value, target.emplace());
}

bool take(const OptionSpec& option, const Json& value, std::string& target) {
  if (option.takes_number_as_text() && value.is_number()) return take(option, dump_json(value), target);
  if (option.takes_label_map() && value.is_object()) {
    std::vector<std::string> pairs;
    for (const auto& [label, weight] : value.items()) pairs.push_back(fmt::format("{}={}", label, dump_json(weight)));
    return take(option, fmt::format("{}", fmt::join(pairs, ",")), target);
  }
  if (!is_plain_text(value)) return false;
  target = value.get<std::string>();
  if (option.takes_label_map() && target == "none") target.clear();
  if (option.choices.empty()) return true;
  const auto choice = std::ranges::find(option.choices, folded(trimmed(target)), folded);
  if (choice == option.choices.end()) return false;
  target = *choice;
  return true;
}

template <class Item>
bool take(const OptionSpec& option, const Json& value, std::vector<Item>& target) {
  if (value.is_object() || value.empty()) return false;
  if (value.is_string() && option.takes_names())
    return take(option, Json(split(value.get<std::string>(), ',')), target);
  target.clear();
  for (const Json& item : value) {  // a lone string iterates as itself
    if (!take(option, item, target.emplace_back())) return false;
  }
  return true;
}

}  // namespace

std::string describe_values(const OptionSpec& option) {
  if (option.is_switch()) return "true or false";
  if (option.takes_names()) return "a list of names, with commas between";
  if (option.takes_commas()) {
    return fmt::format("a list, with commas, of {}", option.choices.empty()
                                                         ? "numbers " + option.range.describe()
                                                         : fmt::format("{}", fmt::join(option.choices, ", ")));
  }
  if (!option.choices.empty()) return fmt::format("one of {}", fmt::join(option.choices, ", "));
  if (option.is_list()) return "a path or a list of paths";
  if (option.holds<std::string>()) return option.is_path() ? "a path" : "text";
  return fmt::format("{} {}", option.is_whole() ? "a whole number" : "a number", option.range.describe());
}

Json value_of(const OptionSpec& option, const Settings& settings) {
  return std::visit(
      [&]<class Value>(OptionSpec::Place<Value> place) -> Json {
        const Value& value = *place(const_cast<Settings&>(settings));
        if constexpr (requires { value.has_value(); }) {
          return value ? Json(*value) : Json();
        } else if constexpr (std::is_class_v<Value>) {
          return value.empty() ? Json() : Json(value);
        } else {
          return value;
        }
      },
      option.field);
}

void set_value(const OptionSpec& option, const Json& value, const std::string& place, Settings& settings) {
  if (std::visit([&](auto field) { return take(option, value, *field(settings)); }, option.field)) {
    settings.given.emplace(option.key);
    return;
  }
  const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
  const bool is_flag = place == marked(option.key);
  std::string hint;
  if (value.is_null() || (text.empty() && !is_flag)) {
    hint = " Leave the key out for the default.";
  } else if (value.is_string() && !option.choices.empty() && !option.is_list()) {
    hint = advice_on_unknown(text, option.choices);
  } else if (option.group == "Objective" && !option.is_switch() && !option.is_list() &&
             text.find(',') != std::string::npos) {
    hint = " To try several, use sparsefit cv with ‹values›, or a grid.";
  } else if (value.is_string() &&
             (option.is_switch() ? text == "true" || text == "false"
                                 : !option.holds<std::string>() && parse_number(text)) &&
             !is_flag) {
    hint = " Write it without quotes.";
  }
  throw UsageError(fmt::format("{}: {} is not valid. Give {}.{}", place, quote(text), describe_values(option), hint));
}

Json value_from_text(const OptionSpec& option, const std::vector<std::string>& texts) {
  if (option.takes_commas()) {
    Json items = Json::array();
    for (const std::string& item : split(fmt::format("{}", fmt::join(texts, ",")), ',')) {
      const double number = option.choices.empty() && !option.takes_names() ? parse_number(item).value_or(NAN) : NAN;
      items.push_back(std::isfinite(number) ? Json(number) : Json(item));
    }
    return items;
  }
  if (option.is_list()) return texts;
  const std::string& text = texts.back();
  if (option.is_switch()) return text == "true";
  if (option.holds<std::string>()) return text;
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (error == std::errc() && end == text.data() + text.size()) return whole;
  const auto number = parse_number(text);
  return number && std::isfinite(*number) ? Json(*number) : Json(text);
}

}  // namespace sparsefit
