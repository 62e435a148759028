#include "io/rows/id_counter.hpp"

#include "runtime/parallel.hpp"
#include "runtime/radix_sort.hpp"

namespace sparsefit {

void IdCounter::count(const Window& window) {
  // An array of counts is several times faster than a hash table. It may grow with the entries, up to 32 MB.
  constexpr std::uint64_t kFreeIds = 1 << 14;
  constexpr std::uint64_t kMostSmallIds = 1 << 23;
  constexpr std::size_t kLookAhead = 32;
  const std::span<const std::uint64_t> ids = window.rows.ids;
  Tally& own = tallies_.local();
  Slot& slot = slots_[window.slot];
  slot.numbers.resize(ids.size());
  std::uint32_t* const numbers = slot.numbers.data();
  std::uint64_t bound = 0;  // no id is larger, and one is at least half as large
  for (const std::uint64_t id : ids) bound |= id;
  own.entries += ids.size();
  slot.table = bound < std::min(kFreeIds + 8 * own.entries, kMostSmallIds) ? 0 : own.table;
  if (slot.table != 0) return own.hashed.add(ids, numbers);
  if (own.by_id.size() <= bound) {
    const Buffer<std::uint32_t> old = std::exchange(own.by_id, Buffer<std::uint32_t>::zeros(std::bit_ceil(bound + 1)));
    std::ranges::copy(old, own.by_id.begin());
  }
  std::uint32_t* const counts = own.by_id.data();
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (at + kLookAhead < ids.size()) __builtin_prefetch(&counts[ids[at + kLookAhead]]);
    numbers[at] = static_cast<std::uint32_t>(ids[at]);
    counts[ids[at]] += counts[ids[at]] != UINT32_MAX ? 1 : 0;
  }
}

std::span<const std::uint32_t> IdCounter::take_numbers(const Window& window) {
  const Slot& slot = slots_[window.slot];
  const std::uint64_t begin = stretches_.empty() ? 0 : stretches_.back().end;
  stretches_.push_back({begin, begin + slot.numbers.size(), slot.table});
  return slot.numbers;
}

ColumnNumbering IdCounter::number_columns() {
  std::vector<Buffer<IdTable::Entry>> sorted(tables_);
  Buffer<std::uint32_t> by_id;
  std::size_t work = 0;
  for (Tally& own : tallies_) {
    if (own.by_id.size() > by_id.size()) std::swap(own.by_id, by_id);
    for (std::size_t id = 0; id < own.by_id.size(); ++id) by_id[id] += std::min(own.by_id[id], UINT32_MAX - by_id[id]);
    sorted[own.table] = own.hashed.take_entries();
    work += sorted[own.table].size();
  }
  tallies_.clear();
  parallel_tasks(sorted.size(), work, [&](std::size_t table) {
    std::uint64_t largest = 0;
    for (const IdTable::Entry& entry : sorted[table]) largest = std::max(largest, entry.id);
    Buffer<IdTable::Entry> scratch;
    radix_sort(sorted[table], scratch, largest, [](const IdTable::Entry& entry) { return entry.id; });
  });
  for (std::uint32_t id = 0; id < by_id.size(); ++id) {
    if (by_id[id] > 0) sorted[0].push_back({id, id, by_id[id]});
  }
  return number_sorted_columns(std::move(sorted));
}

}  // namespace sparsefit
