#pragma once

#include <span>
#include <string_view>

namespace sparsefit {

struct CommandSpec {
  std::string_view name;
  std::string_view operands;
  std::size_t fewest_operands;
  std::size_t most_operands;
  std::string_view summary;
  std::string_view example;
};

std::span<const CommandSpec> command_table();

}  // namespace sparsefit
