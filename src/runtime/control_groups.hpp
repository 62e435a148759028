#pragma once

#include <cstdint>
#include <filesystem>

namespace sparsefit {

/// The tightest limits of a process's control group and all its ancestors. UINT64_MAX means none.
struct GroupLimits {
  std::uint64_t memory = UINT64_MAX;
  std::uint64_t cores = UINT64_MAX;  ///< the CPU quota, rounded up
};

/// Reads either version of the hierarchy.
GroupLimits control_group_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                                 const std::filesystem::path& mount = "/sys/fs/cgroup");

}  // namespace sparsefit
