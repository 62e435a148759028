#include "solvers/dual/packed_rows.hpp"

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kRowsPerPiece = 2048;
constexpr std::size_t kLookAhead = 8;

SparseMatrix copy_rows(const SparseView& from, std::span<const std::uint64_t> rows) {
  SparseMatrix copy{.columns = from.columns, .indices = {}, .floats = {}, .doubles = {}, .type = from.type};
  Buffer<std::uint64_t> starts(rows.size());
  std::uint64_t* offsets = copy.offsets.extend(rows.size()) - 1;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    starts[at] = from.offsets[rows[at]];
    offsets[at + 1] = offsets[at] + from.offsets[rows[at] + 1] - starts[at];
  }
  const std::uint64_t count = offsets[rows.size()];
  copy.indices.resize(count);
  from.with_values([&]<class Values>(Values values) {
    if constexpr (std::is_same_v<Values, const float*>) copy.floats.resize(count);
    if constexpr (std::is_same_v<Values, const double*>) copy.doubles.resize(count);
    parallel_pieces(rows.size(), kRowsPerPiece, count, [&](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; ++at) {
        const std::uint64_t ahead = starts[std::min(at + kLookAhead, end - 1)];
        const std::size_t length = offsets[at + 1] - offsets[at];
        __builtin_prefetch(from.indices + ahead);
        std::copy_n(from.indices + starts[at], length, copy.indices.data() + offsets[at]);
        if constexpr (std::is_pointer_v<Values>) __builtin_prefetch(values + ahead);
        if constexpr (std::is_same_v<Values, const float*>)
          std::copy_n(values + starts[at], length, copy.floats.data() + offsets[at]);
        if constexpr (std::is_same_v<Values, const double*>)
          std::copy_n(values + starts[at], length, copy.doubles.data() + offsets[at]);
      }
    });
  });
  return copy;
}

}  // namespace

PackedRows::PackedRows(const DualState& whole, std::span<const std::uint64_t> rows)
    : whole_(whole),
      rows_(rows),
      matrix_(copy_rows(whole.rows.matrix.sparse, rows)),
      targets_(gather(whole.rows.targets.data())),
      weights_(gather(whole.rows.weights.data())),
      origins_(gather(whole.rows.origins.empty() ? nullptr : whole.rows.origins.data())),
      margins_(gather(whole.margins)),
      slopes_(gather(whole.slopes)),
      norms_(gather(whole.norms)),
      gaps_(rows.size()),
      state_(whole) {
  state_.rows.matrix = matrix_.view();
  state_.rows.targets = targets_;
  state_.rows.weights = weights_;
  state_.rows.origins = origins_;
  state_.margins = margins_.data();
  state_.slopes = slopes_.data();
  state_.norms = norms_.data();
  state_.gaps = gaps_.data();
}

Buffer<double> PackedRows::gather(const double* values) const {
  Buffer<double> own(values == nullptr ? 0 : rows_.size());
  for (std::size_t at = 0; at < own.size(); ++at) own[at] = values[rows_[at]];
  return own;
}

void PackedRows::write_back() const {
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    whole_.margins[rows_[at]] = margins_[at];
    whole_.slopes[rows_[at]] = slopes_[at];
  }
}

}  // namespace sparsefit
