#pragma once

#include <string>
#include <string_view>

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

 private:
  char* start_ = nullptr;
  std::size_t size_ = 0;
};

/// Whether `path` is a regular file that begins with these bytes.
bool file_starts_with(const std::string& path, std::string_view magic);

}  // namespace sparsefit
