#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/command_table.hpp"
#include "config/generated/generated.hpp"

namespace sparsefit {
namespace {

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-\\"); }
std::string double_quoted(std::string_view text) { return '"' + escaped(text, "\"$\\") + '"'; }

std::vector<OptionSpec> flags_of(const CommandSpec& command) {
  std::vector<OptionSpec> options;
  for (const OptionSpec& option : option_table()) {
    if (option.belongs_to(command.name) && !option.flag().empty()) options.push_back(option);
  }
  return options;
}

}  // namespace

std::string man_page() {
  std::string page =
      ".TH SPARSEFIT 1\n.SH NAME\nsparsefit \\- sparse logistic and linear regression\n.SH SYNOPSIS\n"
      ".B sparsefit\nCOMMAND [options]\n.SH COMMANDS\n";
  for (const CommandSpec& command : kCommands) {
    page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n.br\n{}\n", command.name, roff(command.operands),
                        roff(command.summary), roff(command.example));
  }
  page += ".SH OPTIONS\n";
  for (const OptionSpec& option : option_table()) {
    page += fmt::format(".TP\n\\fB{}\\fR ({})\n{}\n", roff(flag_synopsis(option)),
                        option.commands.empty() ? "all" : option.commands, roff(option_help(option)));
  }
  return page +
         ".SH EXIT STATUS\n0 done; 1 bad data, file or environment; 2 bad flag or config; 3 stopped short of the\n"
         "tolerance, with the best model written; after SIGINT, SIGTERM or SIGHUP it writes that too, and ends by the "
         "signal.\n";
}

std::string bash_completion() {
  std::string commands;
  std::string flags;
  for (const CommandSpec& command : kCommands) {
    commands += fmt::format("{} ", command.name);
    flags += fmt::format("    {}) words='--help", command.name);
    for (const OptionSpec& option : flags_of(command)) flags += ' ' + option.flag();
    flags += "' ;;\n";
  }
  std::string values;
  for (const OptionSpec& option : option_table()) {
    if (!option.choices.empty())
      values += fmt::format("    {}) words='{}' ;;\n", option.flag(), fmt::join(option.choices, " "));
  }
  return fmt::format(R"sh(_sparsefit() {{
  local words=
  [[ $2 == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  case $3 in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _sparsefit sparsefit
)sh",
                     flags, values, commands);
}

std::string zsh_completion() {
  std::string commands;
  std::string cases;
  for (const CommandSpec& command : kCommands) {
    commands += fmt::format("\n    {}", double_quoted(fmt::format("{}:{}", command.name, command.summary)));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const OptionSpec& option : flags_of(command)) {
      const std::string action =
          option.is_path() ? "_files"
                           : (option.choices.empty() ? " " : fmt::format("({})", fmt::join(option.choices, " ")));
      const std::string value = option.is_switch() ? "" : fmt::format(":{}:{}", option.value_name, action);
      cases += " \\\n    " + double_quoted(fmt::format("{}[{}]{}", option.flag(), escaped(option.help, "[]:"), value));
    }
    cases += " '*:file:_files' ;;\n";
  }
  return fmt::format(
      "#compdef sparsefit\nif ((CURRENT == 2)); then\n  local -a names=({}\n  )\n  _describe command names\n  "
      "return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      commands, cases);
}

std::string fish_completion() {
  std::string script;
  for (const CommandSpec& command : kCommands) {
    script += fmt::format("complete -c sparsefit -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                          double_quoted(command.summary));
    for (const OptionSpec& option : flags_of(command)) {
      const std::string flag = option.flag();
      std::string value = option.is_switch() ? "" : (option.is_path() ? " -r" : " -x");
      if (!option.choices.empty()) value += fmt::format(" -a '{}'", fmt::join(option.choices, " "));
      script += fmt::format("complete -c sparsefit -n '__fish_seen_subcommand_from {}' {}{} -d {}\n", command.name,
                            flag.starts_with("--") ? "-l " + flag.substr(2) : "-s " + flag.substr(1), value,
                            double_quoted(option.help));
    }
  }
  return script;
}

}  // namespace sparsefit
