#include <fmt/format.h>

#include <algorithm>

#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "config/option_values.hpp"

namespace sparsefit {

bool Range::contains(double value) const {
  return std::isfinite(value) && (excludes_lowest ? value > lowest : value >= lowest) &&
         (excludes_highest ? value < highest : value <= highest);
}

std::string Range::describe() const {
  if (std::isinf(highest)) return excludes_lowest ? fmt::format("above {}", lowest) : fmt::format("from {} up", lowest);
  return fmt::format("{} {} {} {}", excludes_lowest ? "above" : "from", lowest,
                     excludes_highest ? (excludes_lowest ? "and below" : "to below") : "to", highest);
}

bool OptionSpec::belongs_to(std::string_view command) const {
  return commands.empty() || std::ranges::count(split(commands, ' '), command) > 0;
}

bool OptionSpec::is_used_by(std::string_view solver) const {
  return solvers.starts_with('-') ? solver != solvers.substr(1) : solvers.empty() || solver == solvers;
}

std::string OptionSpec::flag() const {
  if (key == "data") return {};
  if (key.size() == 1) return fmt::format("-{}", key);
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return (holds<bool>() && value_of(*this, {}) == true ? "--no-" : "--") + name;
}

std::string_view OptionSpec::short_flag() const {
  if (key == "output") return "-o";
  if (key == "quiet") return "-q";
  return key == "verbose" ? "-v" : "";
}

const OptionSpec* find_option(std::string_view key) {
  const auto table = option_table();
  const auto found = std::ranges::find(table, key, &OptionSpec::key);
  return found == table.end() ? nullptr : &*found;
}

std::string with_flags(std::string_view message) {
  return spell_options(message, [](std::string_view key) {
    const OptionSpec* option = find_option(key);
    return option == nullptr ? "" : option->flag();
  });
}

}  // namespace sparsefit
