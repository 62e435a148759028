#include "solvers/dual/batch_splitter.hpp"

namespace sparsefit {
namespace {

constexpr std::uint32_t kMinusOne = UINT32_MAX;

void make_room(SparseMatrix& matrix, std::size_t rows, std::size_t entries) {
  matrix.type = ValueType::doubles;
  matrix.offsets.resize(rows + 1);
  matrix.indices.resize(entries + 1);
  matrix.doubles.resize(entries + 1);
}

}  // namespace

BatchSplitter::BatchSplitter(const SparseView& matrix, std::span<const std::uint64_t> rows, std::size_t batch_rows,
                             std::span<std::uint32_t> counts)
    : matrix_(matrix), rows_(rows), batch_rows_(batch_rows), counts_(counts) {
  count(0, 1);
}

std::span<const std::uint64_t> BatchSplitter::rows_of(std::size_t batch) const {
  if (batch >= size()) return {};
  return rows_.subspan(batch * batch_rows_, std::min(batch_rows_, rows_.size() - batch * batch_rows_));
}

void BatchSplitter::count(std::size_t batch, std::uint32_t amount) {
  for (const std::uint64_t row : rows_of(batch)) {
    for (auto entry = matrix_.offsets[row]; entry < matrix_.offsets[row + 1]; ++entry)
      counts_[matrix_.indices[entry]] += amount;
  }
}

void BatchSplitter::split(std::size_t batch, SplitBatch& out) {
  count(batch + 1, 1);
  out.rows = rows_of(batch);
  std::size_t entries = 0;
  for (const std::uint64_t row : out.rows) entries += matrix_.offsets[row + 1] - matrix_.offsets[row];
  make_room(out.shared, out.rows.size(), entries);
  make_room(out.lone, out.rows.size(), entries);
  std::size_t shared = 0;
  std::size_t lone = 0;
  for (std::size_t at = 0; at < out.rows.size(); ++at) {
    matrix_.for_each_in_row(out.rows[at], [&](std::uint32_t column, double value) {
      // Written to both and kept in one; a branch would be unpredictable.
      out.shared.indices[shared] = out.lone.indices[lone] = column;
      out.shared.doubles[shared] = out.lone.doubles[lone] = value;
      const std::size_t is_lone = counts_[column] == 1 ? 1 : 0;
      lone += is_lone;
      shared += 1 - is_lone;
    });
    out.shared.offsets[at + 1] = shared;
    out.lone.offsets[at + 1] = lone;
  }
  if (batch > 0) count(batch - 1, kMinusOne);
  if (batch + 1 == size()) count(batch, kMinusOne);
}

}  // namespace sparsefit
