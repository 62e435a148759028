#include "terms/expressions/expression.hpp"

#include <algorithm>
#include <array>

namespace sparsefit {

std::string_view name_of(NodeKind kind) {
  constexpr std::array kNames{"constant", "number", "time",      "blank",  "match", "find", "rank",
                              "pick",     "except", "fill",      "choose", "clamp", "add",  "subtract",
                              "multiply", "divide", "remainder", "floor",  "log"};
  static_assert(kNames.size() == static_cast<std::size_t>(NodeKind::log) + 1);
  return kNames.at(static_cast<std::size_t>(kind));
}

Expression::Value Expression::add(Node node) {
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

Expression::Value Expression::apply(NodeKind kind, std::vector<Value> operands, std::vector<double> numbers) {
  return add({kind, std::move(operands), std::move(numbers)});
}

void Expression::add_levels(Value place, std::size_t begin, std::size_t end) {
  Part& part = parts.emplace_back(Part{place, std::nullopt, {}});
  for (std::size_t at = begin; at < end; ++at) part.ids.push_back(at + 1);
  part.ids.push_back(Part::kNoFeature);
}

const Expression::Part* Expression::part_with(std::uint64_t id) const {
  const auto found =
      std::ranges::find_if(parts, [&](const Part& part) { return std::ranges::find(part.ids, id) != part.ids.end(); });
  return found == parts.end() ? nullptr : &*found;
}

}  // namespace sparsefit
