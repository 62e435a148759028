#pragma once

#include <cstdint>
#include <span>

#include "runtime/buffer.hpp"

namespace sparsefit {

/// Numbers 64-bit feature ids 0, 1, 2, ... in order of arrival. Open addressing, with look-ups in
/// batches so that their cache misses overlap.
class IdTable {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  /// Makes room for so many ids at once.
  void reserve(std::size_t count) {
    while (count > slots_.size() / 8 * 5) grow();
  }
  /// Writes each id's number, adding the ids that are new.
  void add(std::span<const std::uint64_t> ids, std::uint32_t* numbers);
  /// Writes each id's number, or kAbsent.
  void find(std::span<const std::uint64_t> ids, std::uint32_t* numbers) const;

  struct Entry {
    std::uint64_t id;
    std::uint32_t number;
    std::uint32_t count;  ///< how often it was added, saturating; 0 marks a free slot
  };
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Empties the table and returns its entries in no particular order.
  Buffer<Entry> take_entries();

 private:
  void grow();

  Buffer<Entry> slots_ = Buffer<Entry>::zeros(64);
  unsigned shift_ = 64 - 6;
  std::size_t size_ = 0;
};

}  // namespace sparsefit
