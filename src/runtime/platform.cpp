#include "runtime/platform.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#if defined(__linux__) && defined(__GLIBC__) && !defined(SPARSEFIT_PORTABLE_CALLS)
#include <linux/limits.h>
#include <malloc.h>
#include <sched.h>
#include <sys/xattr.h>

namespace sparsefit::platform {
namespace {

bool has_attribute(const std::string& path, std::uint64_t attribute) {
  struct statx status{};
  return statx(AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS, &status) == 0 && (status.stx_attributes & attribute) != 0;
}

}  // namespace

void* grow_mapping(void* start, std::size_t bytes, std::size_t new_bytes) {
  // Never MREMAP_FIXED: under MPI, UCX intercepts this call, and its older versions drop the address.
  void* grown = mremap(start, bytes, new_bytes, MREMAP_MAYMOVE);
  return grown == MAP_FAILED ? nullptr : grown;
}

void prefer_huge_pages(void* start, std::size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

void tune_heap(int largest_block, int kept_bytes, bool has_one_arena) {
  mallopt(M_MMAP_THRESHOLD, largest_block);
  mallopt(M_TRIM_THRESHOLD, kept_bytes);
  if (has_one_arena) mallopt(M_ARENA_MAX, 1);
}

std::size_t allowed_cores(int process) {
  cpu_set_t mask;
  if (sched_getaffinity(process, sizeof mask, &mask) != 0) return std::thread::hardware_concurrency();
  return static_cast<std::size_t>(CPU_COUNT(&mask));
}

std::vector<std::string> program_paths() {
  std::vector<std::string> paths{"/proc/self/exe"};
  if (std::strchr(program_invocation_name, '/') != nullptr) paths.emplace_back(program_invocation_name);
  return paths;
}

bool reserve_space(int descriptor, std::uint64_t bytes) {
  while (bytes > 0 && fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes)) != 0) {
    if (errno != EINTR) return errno == EOPNOTSUPP || errno == ENOSYS;
  }
  return true;
}

int open_nameless(const std::string& folder) {
  // Naming it later needs /proc.
  return access("/proc/self/fd", X_OK) == 0 ? open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
}

bool give_name(int descriptor, const std::string& path) {
  const std::string open_file = "/proc/self/fd/" + std::to_string(descriptor);
  return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool copy_attributes(const std::string& path, int descriptor) {
  fremovexattr(descriptor, "system.posix_acl_access");  // which a new file inherits from its folder
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t length = listxattr(path.c_str(), names.data(), names.size());
  if (length < 0) return errno == ENOTSUP;
  for (const char* name = names.data(); name < names.data() + length; name += std::strlen(name) + 1) {
    const ssize_t size = getxattr(path.c_str(), name, value.data(), value.size());
    const bool is_copied =
        size >= 0 && fsetxattr(descriptor, name, value.data(), static_cast<std::size_t>(size), 0) == 0;
    if (!is_copied && std::string_view(name).starts_with("system.")) return false;
  }
  return true;
}

bool is_append_only(const std::string& path) { return has_attribute(path, STATX_ATTR_APPEND); }
bool is_mount_point(const std::string& path) { return has_attribute(path, STATX_ATTR_MOUNT_ROOT); }

}  // namespace sparsefit::platform
#else

namespace sparsefit::platform {

void* grow_mapping(void* start, std::size_t bytes, std::size_t new_bytes) {
  void* grown = mmap(nullptr, new_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) return nullptr;
  std::memcpy(grown, start, bytes);
  munmap(start, bytes);
  return grown;
}

void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}
void tune_heap(int /*largest_block*/, int /*kept_bytes*/, bool /*has_one_arena*/) {}
std::size_t allowed_cores(int /*process*/) { return std::thread::hardware_concurrency(); }
std::vector<std::string> program_paths() { return {}; }
bool reserve_space(int /*descriptor*/, std::uint64_t /*bytes*/) { return true; }
int open_nameless(const std::string& /*folder*/) { return -1; }
bool give_name(int /*descriptor*/, const std::string& /*path*/) { return false; }
bool copy_attributes(const std::string& /*path*/, int /*descriptor*/) { return true; }
bool is_append_only(const std::string& /*path*/) { return false; }
bool is_mount_point(const std::string& /*path*/) { return false; }

}  // namespace sparsefit::platform
#endif
