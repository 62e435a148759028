#include "runtime/control_groups.hpp"

#include <unistd.h>

#include <fstream>

#include "support/catch.hpp"

namespace sparsefit::test {

TEST_CASE("the tightest limit of any ancestor group counts, in both versions") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("sparsefit-groups-" + std::to_string(getpid()));
  const auto put = [&](const std::string& name, const char* text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  put("two", "0::/job/step\n");
  put("job/cpu.max", "250000 100000\n");
  put("job/memory.max", "4096\n");
  put("job/step/cpu.max", "max 100000\n");
  put("job/step/memory.max", "max\n");
  put("one", "4:cpu,cpuacct:/job/step\n3:memory:/job\n");
  put("cpu/job/cpu.cfs_quota_us", "500000\n");
  put("cpu/job/cpu.cfs_period_us", "100000\n");
  put("cpu/job/step/cpu.cfs_quota_us", "-1\n");
  put("cpu/job/step/cpu.cfs_period_us", "100000\n");
  put("memory/memory.limit_in_bytes", "8192\n");
  CHECK(control_group_limits(root / "two", root).cores == 3);
  CHECK(control_group_limits(root / "two", root).memory == 4096);
  CHECK(control_group_limits(root / "one", root).cores == 5);
  CHECK(control_group_limits(root / "one", root).memory == 8192);
  CHECK(control_group_limits(root / "none", root).cores == UINT64_MAX);
  fs::remove_all(root);
}

}  // namespace sparsefit::test
