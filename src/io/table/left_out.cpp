#include "io/table/left_out.hpp"

#include "base/text.hpp"

namespace sparsefit {

std::string describe_left_out(const LeftOut& rows) {
  std::string text;
  const auto add = [&](std::uint64_t count, const std::string& part) {
    text += count == 0 ? "" : (text.empty() ? "" : ", and ") + part;
  };
  add(rows.no_target, counted(rows.no_target, "row") + " with no target");
  add(rows.no_exposure, counted(rows.no_exposure, "row") + " with neither exposure nor events");
  add(rows.totals, counted(rows.totals, "last row") + " of totals");
  return text;
}

}  // namespace sparsefit
