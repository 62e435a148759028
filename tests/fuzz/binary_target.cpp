#include <cstring>

#include "fuzz/harness.hpp"
#include "io/binary/binary_format.hpp"
#include "io/stream/checksum.hpp"

namespace sparsefit::fuzz {

void try_input(std::string_view bytes) {
  if (!bytes.starts_with(binary::kMagic) || bytes.size() > binary::kBlockBytes) return;
  // A right checksum lets the damage reach the checks behind it.
  std::string sealed(bytes);
  const std::uint64_t sum = checksum(bytes.substr(0, bytes.size() - sizeof sum));
  if (sealed.size() >= 2 * sizeof sum) std::memcpy(&sealed[sealed.size() - sizeof sum], &sum, sizeof sum);
  const MemoryFile file(sealed);
  Settings settings;
  settings.data = {file.path()};
  if (sum % 2 == 0) settings.data.push_back(file.path());  // several files are streamed, not mapped
  if (sum % 3 == 0) settings.loss = "squared";
  train_briefly(settings, sum);
}

}  // namespace sparsefit::fuzz
