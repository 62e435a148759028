#include "data/id_table.hpp"

#include "base/error.hpp"
#include "data/dataset.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kLookAhead = 24;

/// Fibonacci hashing spreads runs of ids evenly; folding first does the same for ids packed as field << 32 | value.
std::size_t home(std::uint64_t id, unsigned shift) { return (id ^ id >> 29) * 0x9E3779B97F4A7C15U >> shift; }

/// The slot that holds `id`, or the free one where it belongs.
template <class Entry>
Entry& probe(Entry* slots, unsigned shift, std::uint64_t id) {
  std::size_t at = home(id, shift);
  while (slots[at].id != id && slots[at].count != 0) at = (at + 1) & (SIZE_MAX >> shift);
  return slots[at];
}

}  // namespace

void IdTable::grow() {
  auto grown = Buffer<Entry>::zeros(2 * slots_.size());
  --shift_;
  for (const Entry& entry : slots_) {
    if (entry.count != 0) probe(grown.data(), shift_, entry.id) = entry;
  }
  slots_ = std::move(grown);
}

void IdTable::add(std::span<const std::uint64_t> ids, std::uint32_t* numbers) {
  Entry* slots = slots_.data();
  unsigned shift = shift_;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (index + kLookAhead < ids.size()) __builtin_prefetch(&slots[home(ids[index + kLookAhead], shift)]);
    Entry& entry = probe(slots, shift, ids[index]);
    if (entry.count != 0) [[likely]] {
      entry.count += entry.count != UINT32_MAX ? 1 : 0;
      numbers[index] = entry.number;
      continue;
    }
    if (size_ == kMostFeatures) throw InputError(kTooManyFeatures);
    numbers[index] = static_cast<std::uint32_t>(size_++);
    entry = {ids[index], numbers[index], 1};
    if (size_ > slots_.size() / 8 * 5) {
      grow();
      slots = slots_.data();
      shift = shift_;
    }
  }
}

void IdTable::find(std::span<const std::uint64_t> ids, std::uint32_t* numbers) const {
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (index + kLookAhead < ids.size()) __builtin_prefetch(&slots_[home(ids[index + kLookAhead], shift_)]);
    const Entry& entry = probe(slots_.data(), shift_, ids[index]);
    numbers[index] = entry.count != 0 ? entry.number : kAbsent;
  }
}

Buffer<IdTable::Entry> IdTable::take_entries() {
  Buffer<Entry> entries = std::move(slots_);
  std::size_t kept = 0;
  for (const Entry& entry : entries) {
    const bool used = entry.count != 0;
    entries[kept] = entry;
    kept += used ? 1 : 0;
  }
  entries.resize(kept);
  *this = {};
  return entries;
}

}  // namespace sparsefit
