#include "runtime/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen == nullptr || *chosen == '\0' ? "/var/tmp" : chosen;
}

int open_scratch_file(const std::string& folder) {
  for (const std::string& place : {folder.empty() ? "." : folder, temporary_folder()}) {
    std::string name = place + "/.sparsefit-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) continue;
    unlink(name.c_str());
    return descriptor;
  }
  throw InputError("cannot make a scratch file in " + quote(folder.empty() ? "." : folder) +
                   ". Set TMPDIR to a folder on a disk with room.");
}

}  // namespace sparsefit
