#include "design/paging.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/random.hpp"

namespace sparsefit {
namespace {

void advise(const void* array, std::size_t begin, std::size_t end, int advice) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  constexpr std::size_t kMostPerCall = std::size_t{1} << 17;  // the kernel reads no further ahead than its window
  char* first = const_cast<char*>(static_cast<const char*>(array)) + begin;
  const char* last = first + (end - begin);
  const std::size_t step = advice == MADV_WILLNEED ? kMostPerCall : SIZE_MAX;
  for (first -= reinterpret_cast<std::uintptr_t>(first) % page; first < last && begin < end;) {
    const std::size_t size = std::min(step, static_cast<std::size_t>(last - first));
    madvise(first, size, advice);
    first += size;
  }
}

void advise_rows(const SparseView& matrix, std::size_t begin, std::size_t end, int advice) {
  if (matrix.paged == 0) return;
  const std::uint64_t first = matrix.offsets[begin];
  const std::uint64_t last = matrix.offsets[end];
  advise(matrix.indices, first * sizeof(std::uint32_t), last * sizeof(std::uint32_t), advice);
  advise(matrix.values, first * bytes_per_value(matrix.type), last * bytes_per_value(matrix.type), advice);
}

}  // namespace

void fetch_rows(const SparseView& matrix, std::size_t begin, std::size_t end) {
  advise_rows(matrix, begin, end, MADV_WILLNEED);
}

void release_rows(const SparseView& matrix, std::size_t begin, std::size_t end) {
  advise_rows(matrix, begin, end, MADV_DONTNEED);
}

void discard_rows(const SparseView& matrix, std::size_t begin, std::size_t end) {
  // A page at either end may hold other rows.
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  for (const auto& [array, size] : {std::pair<const void*, std::size_t>(matrix.indices, sizeof(std::uint32_t)),
                                    {matrix.values, bytes_per_value(matrix.type)}}) {
    const auto start = reinterpret_cast<std::uintptr_t>(array);
    const std::uintptr_t first = divide_up(start + matrix.offsets[begin] * size, page) * page;
    const std::uintptr_t last = (start + matrix.offsets[end] * size) / page * page;
    if (first < last) advise(array, first - start, last - start, MADV_DONTNEED);
  }
}

std::size_t rows_in(const SparseView& matrix, std::uint64_t bytes) {
  return 1 + bytes / (matrix.bytes() / std::max<std::size_t>(matrix.rows, 1));
}

RowGroups::RowGroups(const SparseView& matrix, std::size_t alignment, std::mt19937_64* shuffler) : matrix_(matrix) {
  const std::size_t length = matrix.paged == 0
                                 ? matrix.rows
                                 : divide_up(rows_in(matrix, matrix.paged / 2 / kRunsPerGroup), alignment) * alignment;
  for (std::size_t begin = 0; begin < matrix.rows; begin += length)
    runs_.push_back({begin, std::min(begin + length, matrix.rows)});
  if (shuffler != nullptr) shuffle(std::span(runs_), *shuffler);
}

std::span<const RowGroups::Run> RowGroups::operator[](std::size_t group) const {
  const auto rest = std::span(runs_).subspan(std::min(group * kRunsPerGroup, runs_.size()));
  return rest.first(std::min(rest.size(), kRunsPerGroup));
}

void RowGroups::enter(std::size_t group) const {
  if (group > 0) {
    for (const Run& run : (*this)[group - 1]) release_rows(matrix_, run.begin, run.end);
  }
  for (std::size_t upcoming = group == 0 ? 0 : group + 1; upcoming <= group + 1; ++upcoming) {
    for (const Run& run : (*this)[upcoming]) fetch_rows(matrix_, run.begin, run.end);
  }
}

}  // namespace sparsefit
