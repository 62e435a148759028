#include "cli/help.hpp"

#include <fmt/format.h>

#include <utility>

#include "backend/cuda/cuda_backend.hpp"
#include "base/text.hpp"
#include "config/generated/generated.hpp"
#include "linalg/dispatch.hpp"

namespace sparsefit {
namespace {

/// A term with its explanation wrapped beside it.
std::string entry(std::string_view term, std::string_view explanation) {
  constexpr std::size_t kIndent = 26;
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::string line = fmt::format("  {:<{}}", term, kIndent - 2);
  for (const std::string& word : split(explanation, ' ')) {
    if (line.size() + word.size() >= kWidth) text += std::exchange(line, std::string(kIndent, ' ')) + '\n';
    line += ' ' + word;
  }
  return text + line + '\n';
}

}  // namespace

std::string program_help() {
  std::string text = "Sparse logistic and linear regression.\n\nUsage: sparsefit COMMAND [options]\n\nCommands:\n";
  for (const CommandSpec& command : kCommands) {
    text += entry(fmt::format("{} {}", command.name, command.operands), command.summary);
  }
  return text + "\nsparsefit COMMAND --help lists a command's options; sparsefit --version shows what is built in.\n";
}

std::string command_help(const CommandSpec& command) {
  std::string text =
      fmt::format("{}\n\nUsage: sparsefit {} {} [options]\n", command.summary, command.name, command.operands);
  std::string_view group;
  for (const OptionSpec& option : option_table()) {
    if (!option.belongs_to(command.name) || option.flag().empty()) continue;
    if (std::exchange(group, option.group) != option.group) text += fmt::format("\n{}:\n", group);
    text += entry(flag_synopsis(option), option_help(option));
  }
  return text + fmt::format("\nExample: {}\n", command.example);
}

std::string version_text() {
  return fmt::format("sparsefit {}\nvector instructions: {}\nCUDA: {}\ncompression: gzip, bzip2, xz, zstd\n",
                     SPARSEFIT_VERSION, uses_avx512() ? "AVX2, AVX-512" : (uses_avx2() ? "AVX2" : "baseline"),
                     cuda_is_built_in() ? "built in" : "not built in");
}

}  // namespace sparsefit
