#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/stream/file_stamp.hpp"
#include "runtime/descriptors.hpp"

namespace sparsefit {

/// A regular file, mapped for reading.
class MappedFile {
 public:
  /// Throws InputError.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {start_, size_}; }
  /// Throws InputError if the file has been written to since it was mapped.
  void check_unchanged() const;

  /// Reading a mapped file that has changed can crash the process. From now on, such a crash ends it with a message
  /// and exit code 1 instead.
  static void explain_crashes();

 private:
  static void on_crash(int signal);
  [[nodiscard]] bool has_changed() const { return stamp_ != FileStamp::of(descriptor_); }

  std::string complaint_;
  Descriptor descriptor_;
  std::optional<FileStamp> stamp_;
  char* start_ = nullptr;
  std::size_t size_ = 0;
};

/// Whether `path` is a regular file that begins with these bytes.
bool file_starts_with(const std::string& path, std::string_view magic);

}  // namespace sparsefit
