#include "backend/device_sizes.hpp"

#include <numeric>

#include "backend/cuda/cuda_backend.hpp"
#include "base/compensated.hpp"

namespace sparsefit::gpu {
namespace {

/// The table of cells may be this many times larger than the entries.
constexpr std::size_t kCellsPerEntry = 4;
/// Ordering a cell costs the square of its size, which a tile's rows bound.
constexpr std::size_t kLargestGoodTile = 256;
/// A sort of so many entries fills a large card.
constexpr std::size_t kEntriesPerSort = std::size_t{1} << 22;
/// With so many steps to a group, its launches come to less than one a step.
constexpr std::size_t kLeastGroupedSteps = 12;
/// CUB's histograms and the like.
constexpr std::uint64_t kCubBytes = 16'384;

/// The entries of the longest so many rows.
std::size_t most_entries(const SparseView& matrix, std::size_t rows) {
  std::vector<std::uint64_t> lengths(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) lengths[row] = matrix.offsets[row + 1] - matrix.offsets[row];
  const auto cut = lengths.begin() + static_cast<std::ptrdiff_t>(std::min(rows, matrix.rows));
  std::nth_element(lengths.begin(), cut, lengths.end(), std::greater<>());
  return std::accumulate(lengths.begin(), cut, std::uint64_t{0});
}

std::size_t grouped_steps(const SparseView& matrix, std::size_t step_entries) {
  check_batch_entries(step_entries);
  const std::size_t wanted = std::clamp(kEntriesPerSort / (step_entries + 1), kLeastGroupedSteps, kMostGroupedSteps);
  // Entries and keys are numbered in 31 bits.
  return std::clamp<std::size_t>(INT32_MAX / (std::max(step_entries, matrix.columns) + 1), 1, wanted);
}

bool is_uploaded(const TrainingRows& rows) { return rows.matrix.on_device() != nullptr; }

}  // namespace

bool is_dense(const SparseView& matrix) {
  constexpr std::size_t kLeastColumns = 16;
  return matrix.columns >= kLeastColumns && matrix.rows > 0 && 2 * matrix.nonzeros() / matrix.columns >= matrix.rows;
}

std::size_t transposed_at_once(const SparseView& matrix) {
  return std::min<std::size_t>(matrix.nonzeros(),
                               std::clamp<std::size_t>(matrix.nonzeros() / 8, 4096, 4 * kEntriesPerSort));
}

unsigned reduction_blocks(std::size_t elements) {
  return static_cast<unsigned>(std::clamp<std::size_t>(divide_up<std::size_t>(elements, 8 * kBlock), 1, 2048));
}

GroupingShape::GroupingShape(std::size_t key_count, std::size_t batch_rows, std::size_t most_entries,
                             BackwardStrategy strategy)
    : keys(std::max<std::size_t>(key_count, 1)), entries(most_entries) {
  const std::size_t affordable_tiles = kCellsPerEntry * entries / keys;
  tile_rows =
      static_cast<std::uint32_t>(divide_up(batch_rows, std::clamp<std::size_t>(affordable_tiles, 1, batch_rows)));
  tiles = static_cast<std::uint32_t>(divide_up<std::size_t>(batch_rows, tile_rows));
  const bool keys_are_few = affordable_tiles > 0 && tile_rows <= kLargestGoodTile;
  scans = strategy == BackwardStrategy::automatic ? keys_are_few : strategy == BackwardStrategy::scan;
}

std::uint64_t GroupingShape::bytes() const {
  // Three numbers per entry. A scan has one more, and its cells; a sort has two, and a byte for its tiles' counts.
  return kCubBytes + 12 * entries + (scans ? 4 * entries + 4 * keys * tiles + keys * tiles / 64 : 9 * entries);
}

AdamShape::AdamShape(const SparseView& matrix, std::size_t batch_size, BackwardStrategy strategy)
    : step_entries(most_entries(matrix, batch_size)),
      steps(std::min(grouped_steps(matrix, step_entries), 1 + matrix.rows / batch_size)),
      grouping(steps * matrix.columns, batch_size, most_entries(matrix, steps * batch_size), strategy) {}

std::uint64_t backend_bytes(const TrainingRows& rows) {
  const SparseView matrix = rows.matrix.as_rows();
  const std::size_t piece = CudaTuning().piece;
  const std::uint64_t entry_bytes = matrix.nonzeros() * (4 + bytes_per_value(matrix.type));
  const std::uint64_t stored = is_dense(matrix) ? matrix.rows * matrix.columns * bytes_per_value(dense_type(matrix))
                                                : 2 * entry_bytes + 8 * (matrix.rows + matrix.columns + 2);
  // A long column has at least one whole piece, and may have a part of another.
  const std::uint64_t pieces =
      is_dense(matrix) ? matrix.columns * divide_up(matrix.rows, piece) : 2 * matrix.nonzeros() / piece;
  const std::uint64_t partials =
      kMostOperands * (1 + reduction_blocks(std::max(rows.parameter_count(), rows.margin_count())));
  const bool has_origins = !rows.origins.empty() && rows.origins.data() != rows.targets.data();
  return (is_uploaded(rows) ? 0 : stored) + 16 * (pieces + 1) +
         sizeof(CompensatedSum) * ((pieces + 1) * rows.outputs + partials) +
         sizeof(double) * (2 * matrix.rows + (has_origins ? rows.origins.size() : 0));
}

std::uint64_t starting_bytes(const TrainingRows& rows) {
  const SparseView matrix = rows.matrix.as_rows();
  if (is_uploaded(rows) || is_dense(matrix)) return 0;
  return 4 * matrix.columns + GroupingShape(1, 1, transposed_at_once(matrix), BackwardStrategy::sort).bytes();
}

std::uint64_t adam_bytes(const TrainingRows& rows, std::size_t batch_size, BackwardStrategy strategy) {
  const SparseView matrix = rows.matrix.as_rows();
  const AdamShape shape(matrix, batch_size, strategy);
  // The ranks' joint gradient has room for twice the features of a batch of all ranks.
  const std::uint64_t joint =
      rows.cluster->size() > 1 ? 2 * std::min(shape.step_entries, rows.matrix.columns + 1) * 8 * (1 + rows.outputs) : 0;
  return (is_dense(matrix) ? matrix.bytes() : 0) + 16 * (matrix.rows + 1) + 16 * shape.grouping.entries +
         shape.grouping.bytes() + sizeof(double) * rows.outputs * (shape.step_entries + batch_size) + joint;
}

}  // namespace sparsefit::gpu
