#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/help.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/command_table.hpp"
#include "config/foreign_names.hpp"
#include "config/layers.hpp"
#include "config/option_values.hpp"

namespace sparsefit {
namespace {

const CommandSpec& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const CommandSpec& command : kCommands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.starts_with('-'))
    throw UsageError("the command comes first, as in `sparsefit train DATA`. See sparsefit --help.");
  throw UsageError(
      fmt::format("unknown command {}.{} See sparsefit --help.", quote(name), advice_on_unknown(name, names, "'")));
}

void add_option(CLI::App& app, const OptionSpec& option, Json& flags) {
  const std::string key(option.key);
  const std::string flag = option.flag();
  const std::string names = option.short_flag().empty() ? flag : fmt::format("{},{}", option.short_flag(), flag);
  if (option.is_switch()) {
    const bool turns_on = value_of(option, {}) != true;
    app.add_flag_callback(names, [&flags, key, turns_on] { flags[key] = turns_on; });
    if (option.kept == Kept::nowhere || key.starts_with("no_")) return;
    const std::string opposite = turns_on ? "--no-" + flag.substr(2) : "--" + flag.substr(5);
    app.add_flag_callback(opposite, [&flags, key, turns_on] { flags[key] = !turns_on; });
    return;
  }
  const auto store = [&flags, &option, key](const std::vector<std::string>& texts) {
    flags[key] = value_from_text(option, texts);
    return true;
  };
  app.add_option(names, CLI::callback_t(store))
      ->type_name(std::string(option.value_name))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

[[noreturn]] void refuse_flag(const CommandSpec& command, const std::string& argument) {
  const std::string flag = argument.substr(0, argument.find('='));
  std::vector<std::string> known;
  for (const OptionSpec& option : option_table()) {
    if (option.belongs_to(command.name)) {
      known.push_back(option.flag());
    } else if (option.flag() == flag) {
      throw UsageError(
          fmt::format("{} is not an option of {}. See sparsefit {} --help.", flag, command.name, command.name));
    }
  }
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  const std::string advice = advice_on_unknown(flag, candidates);
  throw UsageError(fmt::format("unknown option {}.{} See sparsefit {} --help.", quote(flag), advice, command.name));
}

bool takes_value(std::string_view argument) {
  return std::ranges::any_of(option_table(), [&](const OptionSpec& option) {
    return !option.is_switch() && (argument == option.flag() || argument == option.short_flag());
  });
}

/// After the training files, `--validation a b` names two validation files, as a shell pattern would give them.
std::vector<const char*> repeat_validation_flag(std::span<const char* const> arguments) {
  std::vector<const char*> repeated{arguments[0]};
  bool has_data = false;
  bool follows_validation = false;
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    const std::string_view argument = arguments[at];
    const bool is_flag = argument.size() > 1 && argument[0] == '-';
    if (is_flag) follows_validation = has_data && argument.substr(0, argument.find('=')) == "--validation";
    if (!is_flag && follows_validation) repeated.push_back("--validation");
    has_data = has_data || !is_flag;
    repeated.push_back(arguments[at]);
    if (!is_flag || !takes_value(argument)) continue;
    if (++at == arguments.size()) throw UsageError(fmt::format("{} needs a value. Write one after it.", argument));
    repeated.push_back(arguments[at]);
  }
  return repeated;
}

/// False if the arguments ask for help. `flags` receives them as a config would hold them.
bool parse_arguments(const CommandSpec& command, const std::vector<const char*>& arguments, Json& flags,
                     std::vector<std::string>& operands) {
  CLI::App app;
  app.allow_extras();
  for (const OptionSpec& option : option_table()) {
    if (option.belongs_to(command.name) && !option.flag().empty()) add_option(app, option, flags);
  }
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}. See sparsefit {} --help.", printable(error.what()), command.name));
  }
  bool only_operands = false;
  for (const std::string& argument : app.remaining()) {
    if (!only_operands && argument == "--") {
      only_operands = true;
    } else if (!only_operands && argument.size() > 1 && argument[0] == '-') {
      refuse_flag(command, argument);
    } else {
      operands.push_back(argument);
    }
  }
  return true;
}

void resolve_settings(const CommandSpec& command, Json flags, Invocation& invocation) {
  const std::size_t count = invocation.operands.size();
  if (count < command.fewest_operands || count > command.most_operands) {
    throw UsageError(fmt::format("{} takes {}. For example: {}", command.name, command.operands, command.example));
  }
  Settings& settings = invocation.settings;
  if (flags.contains("config")) {
    const auto path = flags["config"].get<std::string>();
    apply_config(read_json_object(path), path, printable(path), settings);
  }
  if (command.name != "train") {  // a shared config's checkpoint belongs to one fit
    settings.checkpoint.clear();
    settings.resume = false;
  }
  if (!find_option("init")->belongs_to(command.name)) settings.init.clear();
  if (command.name != "cv") {
    settings.folds = Settings().folds;
    settings.searching.fold_file.clear();
    settings.searching.l1_ratios.clear();
  }
  const bool takes_data = find_option("data")->belongs_to(command.name);
  if (takes_data && count > 0) flags["data"] = invocation.operands;
  apply_flags(flags, settings);
  check_settings(settings, invocation.operands);
  if (takes_data && settings.data.empty()) {
    throw UsageError(fmt::format("no data was given. Name a file, or - for standard input: {}", command.example));
  }
}

}  // namespace

std::variant<Invocation, std::string> parse_command_line(int argc, const char* const* argv) {
  if (argc < 2) throw UsageError("no command was given.\n\n" + program_help());
  const std::string_view first = argv[1];
  if (first == "--version") return version_text();
  if (first == "--help" || first == "-h" || first == "help")
    return argc > 2 ? command_help(find_command(argv[2])) : program_help();
  const CommandSpec& command = find_command(first);
  Invocation invocation;
  invocation.command = command.name;
  Json flags = Json::object();
  if (!parse_arguments(command, repeat_validation_flag({argv + 1, argv + argc}), flags, invocation.operands))
    return command_help(command);
  resolve_settings(command, std::move(flags), invocation);
  return invocation;
}

}  // namespace sparsefit
