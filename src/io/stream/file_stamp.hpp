#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace sparsefit {

/// What any write to a file changes.
struct FileStamp {
  std::int64_t size, seconds, nanoseconds;

  explicit FileStamp(const struct stat& status)
      : size(status.st_size), seconds(status.st_mtim.tv_sec), nanoseconds(status.st_mtim.tv_nsec) {}
  /// Safe in a signal handler.
  static FileStamp of(int descriptor) {
    struct stat status{};
    fstat(descriptor, &status);
    return FileStamp(status);
  }
  bool operator==(const FileStamp&) const = default;
};

}  // namespace sparsefit
