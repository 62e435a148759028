#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "config/command_table.hpp"
#include "config/generated/generated.hpp"
#include "config/option_values.hpp"

namespace sparsefit {
namespace {

std::string escape_markdown(std::string_view text) { return escaped(text, "*|<"); }

/// The default as a user would type it; empty for switches and for options without one.
std::string default_text(const OptionSpec& option) {
  const Json value = value_of(option, Settings());
  if (value.is_null() || value.is_boolean()) return {};
  return value.is_string() ? value.get<std::string>() : fmt::format("{:g}", value.get<double>());
}

std::string option_row(const OptionSpec& option) {
  const auto code = [](std::string_view text) { return text.empty() ? std::string() : fmt::format("`{}`", text); };
  std::string key = option.kept == Kept::nowhere ? "" : std::string(option.key);
  if (!key.empty() && option.is_switch()) key += value_of(option, Settings()) == true ? ": false" : ": true";
  const bool is_bounded = !option.choices.empty() || std::isfinite(option.range.lowest);
  return fmt::format("| {} | {} | {} | {} | {}{} |\n", code(flag_synopsis(option)), code(key), default_text(option),
                     option.commands.empty() ? "all" : fmt::format("{}", fmt::join(split(option.commands, ' '), ", ")),
                     escape_markdown(option.help),
                     is_bounded ? fmt::format(" Takes {}.", describe_values(option)) : "");
}

}  // namespace

std::string flag_synopsis(const OptionSpec& option) {
  std::string text = option.short_flag().empty() ? "" : fmt::format("{}, ", option.short_flag());
  text += option.flag();
  return option.is_switch() ? text : fmt::format("{}{}{}", text, text.empty() ? "" : " ", option.value_name);
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string option_help(const OptionSpec& option) {
  std::string text(option.help);
  if (!option.choices.empty()) text += fmt::format(" [{}]", fmt::join(option.choices, "|"));
  if (const std::string fallback = default_text(option); !fallback.empty()) text += " Default: " + fallback + '.';
  return text;
}

std::string reference_page() {
  std::string page =
      "# Commands and options\n\n"
      "<!-- Generated from src/config by scripts/generate.sh. -->\n\n"
      "`DATA` is one or more files, or `-` for standard input. Results go to standard output and logs to standard "
      "error.\n\n| command | job |\n|---|---|\n";
  for (const CommandSpec& command : kCommands) {
    page +=
        fmt::format("| `sparsefit {} {}` | {} |\n", command.name, escape_markdown(command.operands), command.summary);
  }
  page +=
      "\nA config is one flat JSON object of the keys below. Defaults come first, then the config, then flags; a "
      "penalty in\nflags replaces the config's whole penalty. Paths in a config are relative to it. A switch that is a "
      "config key also has\nan opposite flag, such as `--intercept`, to override a config, unless its key starts with "
      "`no_`.\n"
      "\nAn option that the input cannot obey is refused, such as a table's option for libsvm data. A converted table "
      "and a\ntable's `--prior` keep their encoding, so they take only the options that agree with it. An option that "
      "the chosen solver\nor search has no use for earns a warning.\n";
  std::string_view group;
  for (const OptionSpec& option : option_table()) {
    if (std::exchange(group, option.group) != option.group) {
      page += fmt::format("\n## {}\n\n| flag | config key | default | commands | meaning |\n|---|---|---|---|---|\n",
                          group);
    }
    page += option_row(option);
  }
  return page;
}

}  // namespace sparsefit
