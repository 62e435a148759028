#include "runtime/control_groups.hpp"

#include <algorithm>
#include <fstream>

#include "base/portable.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

void include_memory(const fs::path& file, GroupLimits& limits) {
  if (std::uint64_t bytes = 0; std::ifstream(file) >> bytes) limits.memory = std::min(limits.memory, bytes);
}

void include_quota(const fs::path& folder, GroupLimits& limits) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min<std::uint64_t>(limits.cores, divide_up(quota, period));
}

}  // namespace

GroupLimits control_group_limits(const fs::path& membership, const fs::path& mount) {
  GroupLimits limits;
  std::ifstream groups(membership);
  // A line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers; version 1 has a folder for each.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const fs::path own = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const std::string& controller : split(fields[1], ',')) {
      for (fs::path group = own.relative_path();; group = group.parent_path()) {
        const fs::path folder = mount / controller / group;
        if (controller.empty()) include_memory(folder / "memory.max", limits);
        if (controller == "memory") include_memory(folder / "memory.limit_in_bytes", limits);
        if (controller.empty() || controller == "cpu") include_quota(folder, limits);
        if (group.empty()) break;
      }
    }
  }
  return limits;
}

}  // namespace sparsefit
