#include "ptx/device_memory.hpp"

#include <optional>

namespace ptx {
namespace {

constexpr unsigned kOffsetBits = 36;

std::vector<std::optional<std::vector<char>>> allocations;
std::size_t used = 0;

std::vector<char>& allocation_of(Word address) {
  const Word index = (address ^ kGlobal) >> kOffsetBits;
  if (index >= allocations.size()) fail("not a device pointer");
  auto& allocation = allocations[index];
  if (!allocation) fail("use after cudaFree");
  return *allocation;
}

}  // namespace

Word allocate(std::size_t bytes) {
  allocations.emplace_back(std::vector<char>(bytes, static_cast<char>(0xFF)));
  used += bytes;
  return kGlobal | (allocations.size() - 1) << kOffsetBits;
}

void release(Word address) {
  used -= allocation_of(address).size();
  allocations[(address ^ kGlobal) >> kOffsetBits].reset();
}

std::size_t bytes_in_use() { return used; }

char* resolve(Word address, std::size_t bytes) {
  std::vector<char>& allocation = allocation_of(address);
  const Word offset = address & ((Word{1} << kOffsetBits) - 1);
  if (offset + bytes > allocation.size()) {
    fail("out of bounds: offset " + std::to_string(offset) + " of " + std::to_string(allocation.size()));
  }
  return allocation.data() + offset;
}

}  // namespace ptx
