#include "runtime/buffer.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/error.hpp"
#include "base/portable.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/platform.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kLargestSmallPage = std::size_t{64} << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kSmallestMapping = SIZE_MAX;  // the sanitizer guards only the heap
#else
constexpr std::size_t kSmallestMapping = kHugePage / 2;
#endif

/// Aligned, so that all of it can be huge pages.
void* map_aligned(std::size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePage;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + bytes, kHugePage - lead);
  platform::prefer_huge_pages(start, bytes);
  return start;
}

void* map_scratch_file(const std::string& folder, std::size_t bytes) {
  const Descriptor descriptor = open_scratch_file(folder);
  // Reserving the space now turns a full disk into an error here, not a bus error later.
  if (!platform::reserve_space(descriptor, bytes) || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0)
    throw InputError("no room for scratch files beside the data. Free some space on that disk.");
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return mapped;
}

}  // namespace

void retain_freed_memory() {
  // Each thread's own arena would reserve 64 MB of a limited address space.
  platform::tune_heap(2 * kHugePage, 8 * kHugePage, address_limit() != UINT64_MAX);
}

bool RawMemory::is_mapped() const { return capacity_ >= kSmallestMapping; }

RawMemory::~RawMemory() {
  if (is_mapped()) {
    munmap(start_, capacity_);
  } else {
    std::free(start_);
  }
}

void RawMemory::grow(std::size_t bytes) {
  void* grown = nullptr;
  if (bytes < kSmallestMapping) {
    grown = std::realloc(start_, bytes);
    if (grown == nullptr) throw std::bad_alloc();
  } else {
    // A huge page that would stay mostly empty costs more to clear than its few small ones do to fault.
    const std::size_t unit = !is_mapped() && bytes % kHugePage < kHugePage / 2 ? kLargestSmallPage : kHugePage;
    bytes = divide_up(bytes, unit) * unit;
    const bool spills = spill_ != nullptr && bytes >= spill_->least_bytes;
    if (is_mapped() && !spills) {
      grown = platform::grow_mapping(start_, capacity_, bytes);
      if (grown == nullptr) throw std::bad_alloc();
    } else {
      grown = spills ? map_scratch_file(spill_->folder, bytes) : map_aligned(bytes);
      if (capacity_ > 0) std::memcpy(grown, start_, capacity_);
      *this = RawMemory(spill_);
    }
  }
  start_ = grown;
  capacity_ = bytes;
}

}  // namespace sparsefit
