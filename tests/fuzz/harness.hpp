#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/reading/table_setup.hpp"
#include "config/steps.hpp"

namespace sparsefit::fuzz {

/// What each target defines. It may refuse the bytes with InputError or UsageError; any other failure is a fault.
void try_input(std::string_view bytes);

/// A file in memory, for readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();
  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

/// The path of a version 1 fixture.
std::string fixture(std::string_view name);
void require(bool holds, std::string_view what);
/// Takes a few steps with a solver that `variant` picks, and checks that the model is finite.
void train_briefly(Settings settings, std::size_t variant);
void require_finite(const Model& model);

}  // namespace sparsefit::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
