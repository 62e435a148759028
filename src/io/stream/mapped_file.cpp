#include "io/stream/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

/// The live mappings, for the signal handler. A command maps at most four files at once.
std::array<std::atomic<const MappedFile*>, 16> watched{};
std::array<struct sigaction, NSIG> earlier_actions{};

void replace_watched(const MappedFile* old_file, const MappedFile* new_file) {
  for (auto& slot : watched) {
    if (const MappedFile* expected = old_file; slot.compare_exchange_strong(expected, new_file)) return;
  }
}

}  // namespace

MappedFile::MappedFile(const std::string& path)
    : complaint_(printable(path) + ": the file changed while it was in use. Run again once it is complete."),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  const char* problem = nullptr;
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) {
    problem = std::strerror(errno);
  } else if (!S_ISREG(status.st_mode)) {
    problem = "not a regular file";
  } else if (status.st_size > 0) {
    size_ = static_cast<std::size_t>(status.st_size);
    start_ = static_cast<char*>(mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0));
    if (start_ == MAP_FAILED)
      problem = errno == ENOMEM ? "the address space is too small (ulimit -v)" : std::strerror(errno);
  }
  if (problem != nullptr)
    throw InputError(fmt::format("{}: cannot open: {}. Check the path and its permissions.", printable(path), problem));
  stamp_.emplace(status);
  replace_watched(nullptr, this);
}

MappedFile::~MappedFile() {
  replace_watched(this, nullptr);
  if (size_ > 0) munmap(start_, size_);
}

void MappedFile::check_unchanged() const {
  if (has_changed()) throw InputError(complaint_);
}

void MappedFile::on_crash(int signal) {
  for (const MappedFile* file : watched) {
    if (file == nullptr || !file->has_changed()) continue;
    for (const std::string_view piece : std::array<std::string_view, 3>{"error: ", file->complaint_, "\n"}) {
      if (write(STDERR_FILENO, piece.data(), piece.size()) < 0) break;
    }
    _exit(1);
  }
  sigaction(signal, &earlier_actions[static_cast<std::size_t>(signal)], nullptr);
  raise(signal);
}

void MappedFile::explain_crashes() {
  struct sigaction action{};
  action.sa_handler = on_crash;
  for (const int signal : {SIGBUS, SIGSEGV, SIGABRT})
    sigaction(signal, &action, &earlier_actions[static_cast<std::size_t>(signal)]);
}

bool file_starts_with(const std::string& path, std::string_view magic) {
  if (!names_regular_file(path)) return false;
  std::string head(magic.size(), '\0');
  return std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)) && head == magic;
}

}  // namespace sparsefit
