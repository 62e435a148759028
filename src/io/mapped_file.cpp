#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"
#include "core/text.hpp"

namespace sparsefit {

MappedFile::MappedFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  const char* problem = nullptr;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    problem = std::strerror(errno);
  } else if (!S_ISREG(status.st_mode)) {
    problem = "not a regular file";
  } else if (status.st_size > 0) {
    size_ = static_cast<std::size_t>(status.st_size);
    start_ = static_cast<char*>(mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0));
    if (start_ == MAP_FAILED)
      problem = errno == ENOMEM ? "the address space is too small (ulimit -v)" : std::strerror(errno);
  }
  if (descriptor >= 0) close(descriptor);
  if (problem != nullptr)
    throw InputError(fmt::format("{}: cannot open: {}. Check the path and its permissions.", printable(path), problem));
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(start_, size_);
}

bool file_starts_with(const std::string& path, std::string_view magic) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_regular_file(path, error)) return false;
  std::string head(magic.size(), '\0');
  return std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)) && head == magic;
}

}  // namespace sparsefit
