#include "backend/cuda/products.cuh"

#include <algorithm>

#include "backend/cuda/lanes.cuh"

namespace sparsefit::gpu {
namespace {

__device__ CompensatedSum unrounded(const CompensatedSum& sum) { return sum; }
__device__ CompensatedSum unrounded(const PlainSum& sum) { return {sum.high, 0}; }

/// A group shares one row and output. With one lane, neighbours take neighbouring outputs, which lie side by side in
/// the table.
template <class Sum, class Values, bool kIsDense>
__global__ void multiply_rows(RowProduct product, Values values, LaneGroup group) {
  const SparseView& matrix = product.matrix;
  const std::size_t item = group.item();
  const bool active = item < matrix.rows * product.width;
  const std::size_t row = product.width == 1 ? item : item / product.width;
  const std::size_t k = item - row * product.width;
  Sum sum;
  if (active) {
    if (group.lane() == 0 && product.bias != nullptr) sum.add(product.bias[k]);
    if (group.lane() == 0 && product.subtract != nullptr) sum.add(-product.subtract[item]);
    const std::uint64_t begin = kIsDense ? row * matrix.columns : matrix.offsets[row];
    const std::uint64_t end = kIsDense ? begin + matrix.columns : matrix.offsets[row + 1];
    for (std::uint64_t entry = begin + group.lane(); entry < end; entry += group.size) {
      const double value = values[entry];
      const std::uint64_t column = kIsDense ? entry - begin : matrix.indices[entry];
      sum.add_product(product.squares ? value * value : value, product.table[column * product.width + k]);
    }
  }
  sum = group.sum(sum);
  if (!active || group.lane() != 0) return;
  if (product.unrounded == nullptr) {
    product.out[item] = sum.value();
  } else {
    product.unrounded[item] = unrounded(sum);
  }
}

/// A thread takes one piece of a dense column, for one output. Its neighbours read the neighbouring cells.
template <class Sum, class Values>
__global__ void multiply_dense_columns(RowProduct product, Values values, std::size_t piece, std::size_t pieces) {
  const std::size_t columns = product.matrix.columns;
  const std::size_t k = thread_index() % product.width;
  const std::size_t column = thread_index() / product.width % columns;
  const std::size_t part = thread_index() / product.width / columns;
  if (part >= pieces) return;
  Sum sum;
  for (std::size_t row = part * piece; row < (part + 1) * piece && row < product.matrix.rows; ++row) {
    const double value = values[row * columns + column];
    sum.add_product(product.squares ? value * value : value, product.table[row * product.width + k]);
  }
  product.unrounded[(column * pieces + part) * product.width + k] = unrounded(sum);
}

/// A group per long column and output.
__global__ void add_pieces(const std::uint64_t* first_pieces, const CompensatedSum* sums, std::size_t items,
                           std::size_t width, LaneGroup group, double* out) {
  const std::size_t item = group.item();
  CompensatedSum own;
  if (item < items) {
    const std::size_t column = item / width;
    for (auto piece = first_pieces[column] + group.lane(); piece < first_pieces[column + 1]; piece += group.size)
      own.add(sums[piece * width + item % width]);
  }
  own = group.sum(own);
  if (item < items && group.lane() == 0) out[item] = own.value();
}

/// Calls body(an accumulator, the values).
template <class Body>
void with_types(const RowProduct& product, const Body& body) {
  product.matrix.with_values(
      [&](auto values) { product.compensated ? body(CompensatedSum(), values) : body(PlainSum(), values); });
}

}  // namespace

void multiply(const RowProduct& product) {
  const std::size_t threads = product.matrix.rows * product.width * product.lanes;
  with_types(product, [&]<class Sum, class Values>(Sum /*kind*/, Values values) {
    constexpr bool kMayBeDense = std::is_pointer_v<Values>;
    launch(
        product.matrix.offsets == nullptr ? multiply_rows<Sum, Values, kMayBeDense> : multiply_rows<Sum, Values, false>,
        threads, product, values, LaneGroup(product.lanes));
  });
}

unsigned lanes_for(std::uint64_t row_length, std::size_t width, const CudaTuning& tuning) {
  const std::uint64_t most = std::max<std::uint64_t>(kWarp / width, 1);
  return static_cast<unsigned>(
      std::bit_floor(std::clamp<std::uint64_t>(row_length / tuning.entries_per_lane, 1, most)));
}

TransposedProduct::TransposedProduct(const TrainingRows& rows, const DeviceMatrix& matrix, const CudaTuning& tuning)
    : matrix_(matrix), width_(rows.outputs), compensated_(rows.compensated_products), tuning_(tuning) {
  if (matrix.is_dense()) {
    std::vector<std::uint64_t> offsets(rows.matrix.columns + 1);
    for (std::size_t column = 0; column < offsets.size(); ++column) offsets[column] = column * rows.matrix.rows;
    cut_long_columns(offsets);
    return;
  }
  // From the last column backwards, a band ends where a column wants more lanes, or pieces.
  std::size_t begin = rows.matrix.columns;
  for (; begin > 0; --begin) {
    const std::uint64_t length = matrix.column_offsets[begin] - matrix.column_offsets[begin - 1];
    if (length > tuning.piece) break;
    const unsigned lanes = lanes_for(length, width_, tuning);
    if (bands_.empty() || lanes > bands_.back().lanes) bands_.push_back({begin, begin, lanes});
    --bands_.back().begin;
  }
  cut_long_columns(std::span(matrix.column_offsets).first(begin + 1));
}

void TransposedProduct::cut_long_columns(std::span<const std::uint64_t> offsets) {
  std::vector<std::uint64_t> starts;
  std::vector<std::uint64_t> firsts{0};
  for (std::size_t column = 0; column + 1 < offsets.size(); ++column) {
    for (auto entry = offsets[column]; entry < offsets[column + 1]; entry += tuning_.piece) starts.push_back(entry);
    most_pieces_ = std::max(most_pieces_, starts.size() - firsts.back());
    firsts.push_back(starts.size());
  }
  piece_sums_ = DeviceArray<CompensatedSum>(starts.size() * width_);
  starts.push_back(offsets.back());
  if (!matrix_.is_dense()) piece_offsets_ = DeviceArray<std::uint64_t>(starts);
  first_pieces_ = DeviceArray<std::uint64_t>(firsts);
}

void TransposedProduct::run(const double* row_values, bool squares, double* out) const {
  const SparseView& view = matrix_.is_dense() ? matrix_.rows.view : matrix_.columns.view;
  RowProduct product{view, row_values, width_, nullptr, 1, compensated_};
  product.squares = squares;
  for (const Band& band : bands_) {
    product.matrix.offsets = view.offsets + band.begin;
    product.matrix.rows = band.end - band.begin;
    product.out = out + band.begin * width_;
    product.lanes = band.lanes;
    multiply(product);
  }
  product.unrounded = piece_sums_.data();
  if (matrix_.is_dense()) {
    with_types(product, [&]<class Sum, class Values>(Sum /*kind*/, Values values) {
      if constexpr (std::is_pointer_v<Values>)
        launch(multiply_dense_columns<Sum, Values>, piece_sums_.size(), product, values, std::size_t{tuning_.piece},
               most_pieces_);
    });
  } else {
    product.matrix.offsets = piece_offsets_.data();
    product.matrix.rows = piece_offsets_.size() - 1;
    product.lanes = lanes_for(tuning_.piece, width_, tuning_);
    multiply(product);
  }
  const std::size_t items = (first_pieces_.size() - 1) * width_;
  const LaneGroup group(lanes_for(most_pieces_, width_, tuning_));
  launch(add_pieces, items * group.size, first_pieces_.data(), piece_sums_.data(), items, width_, group, out);
}

}  // namespace sparsefit::gpu
