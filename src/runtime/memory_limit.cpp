#include "runtime/memory_limit.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/control_groups.hpp"

namespace sparsefit {

std::uint64_t address_limit() {
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return addresses.rlim_cur == RLIM_INFINITY ? UINT64_MAX : addresses.rlim_cur;
}

std::uint64_t memory_limit(std::string_view setting) {
  if (setting.empty()) {
    static const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    static const std::uint64_t detected = std::min({physical, control_group_limits().memory, address_limit()});
    return detected;
  }
  std::string text(setting);
  std::erase(text, ' ');
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (text.ends_with('B')) text.resize(text.size() - (text.ends_with("IB") ? 2 : 1));
  const std::size_t unit = text.empty() ? std::string_view::npos : std::string_view("KMGT").find(text.back());
  if (unit != std::string_view::npos) text.pop_back();
  const double bytes = std::ldexp(parse_number(text).value_or(0), 10 * static_cast<int>(unit + 1));
  if (!(bytes >= 1024 && bytes < 1e18))
    throw UsageError(fmt::format("‹memory›: {} is not a size of 1K or more. Write it as 500M or 16G.", quote(setting)));
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace sparsefit
