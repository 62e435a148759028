#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "config/layers.hpp"
#include "fuzz/harness.hpp"
#include "io/stream/checksum.hpp"

namespace sparsefit::fuzz {
namespace {

/// A right checksum lets the damage reach the checks behind it. The layout is in docs/formats.md.
std::string seal(std::string_view bytes) {
  constexpr std::size_t kMagicBytes = 8;
  constexpr std::size_t kHeaderBytes = 72;
  std::string sealed(bytes);
  std::size_t next = kMagicBytes + kHeaderBytes;
  if (bytes.size() < next + 8) return sealed;
  std::array<std::uint64_t, 4> part_bytes{};
  std::memcpy(part_bytes.data(), &sealed[next - sizeof part_bytes], sizeof part_bytes);
  std::uint64_t sum = checksum(bytes.substr(kMagicBytes, kHeaderBytes));
  for (const std::uint64_t size : part_bytes) {
    const std::string_view part = bytes.substr(next, size);
    sum = checksum(part, sum);
    next += part.size();
  }
  std::memcpy(&sealed[sealed.size() - sizeof sum], &sum, sizeof sum);
  return sealed;
}

/// Resuming replaces the checkpoint by renaming, which needs a real folder.
struct TemporaryPath {
  std::filesystem::path path = std::filesystem::temp_directory_path() / ("sparsefit-fuzz-" + std::to_string(getpid()));
  ~TemporaryPath() { unlink(path.c_str()); }
};

}  // namespace

void try_input(std::string_view bytes) {
  const TemporaryPath temporary;
  std::ofstream(temporary.path, std::ios::binary) << seal(bytes);
  Settings settings;
  const std::string config = fixture("config.json");
  apply_config(read_json_object(config), config, config, settings);
  settings.checkpoint = temporary.path;
  settings.resume = true;
  settings.device = "cpu";
  const Context silent;
  require_finite(train_model(silent, read_training_data(silent, settings), settings).model);
}

}  // namespace sparsefit::fuzz
