#include "runtime/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

/// After a call failed: whether to repeat it, once the descriptor is ready for `event`.
bool is_worth_repeating(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd wanted{descriptor, event, 0};
  return poll(&wanted, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen == nullptr || *chosen == '\0' ? "/var/tmp" : chosen;
}

Descriptor open_scratch_file(const std::string& folder) {
  for (const std::string& place : {folder.empty() ? "." : folder, temporary_folder()}) {
    std::string name = place + "/.sparsefit-XXXXXX";
    Descriptor descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (descriptor < 0) continue;
    unlink(name.c_str());
    return descriptor;
  }
  throw InputError("cannot make a scratch file in " + quote(folder.empty() ? "." : folder) +
                   ". Set TMPDIR to a folder on a disk with room.");
}

ssize_t read_some(int descriptor, std::span<char> out) {
  for (;;) {
    const ssize_t count = read(descriptor, out.data(), out.size());
    if (count >= 0 || !is_worth_repeating(descriptor, POLLIN)) return count;
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !is_worth_repeating(descriptor, POLLOUT)) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void hold_closed_streams() {
  // open takes the lowest free number.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

}  // namespace sparsefit
