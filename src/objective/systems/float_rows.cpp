#include "objective/systems/float_rows.hpp"

#include <cmath>
#include <numeric>

#include "backend/cpu/arrays/operation_kernels.hpp"
#include "design/sparse/row_parts.hpp"
#include "linalg/panel_products.hpp"
#include "linalg/vector_kernels.hpp"
#include "objective/systems/block_hessian.hpp"
#include "objective/systems/system_costs.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A dense cell costs about an eighth of a sparse entry's two products.
constexpr std::uint64_t kCellsPerEntry = 8;
/// In a shorter dense row, the loss costs more than the products.
constexpr std::size_t kFewestDense = 32;
/// Products of so few multiplications are over before a copy has been made.
constexpr std::uint64_t kLeastWork = 200'000;
/// A block of rows stays in a core's second cache between its two products.
constexpr std::size_t kBlockBytes = std::size_t{1} << 17;
constexpr std::size_t kMostBlockRows = 256;
/// Products of two such floats stay normal. Subnormal ones are a hundred times slower.
constexpr double kNegligible = 1e-18;

float to_float(double value) { return std::fabs(value) < kNegligible ? 0 : static_cast<float>(value); }

std::size_t round_up(std::size_t count, std::size_t multiple) { return divide_up(count, multiple) * multiple; }

/// If the average column is well filled, all are taken, which saves the sparse products altogether.
std::vector<std::uint32_t> dense_features(const Problem& problem) {
  const std::uint64_t rows = problem.data().total_rows;
  std::vector<std::uint32_t> all(problem.features());
  std::iota(all.begin(), all.end(), 0U);
  std::vector<std::uint32_t> filled = all;
  std::erase_if(filled, [&](std::uint32_t j) { return kCellsPerEntry * problem.occurrences(j) < rows; });
  return 4 * filled.size() >= 3 * all.size() ? all : filled;
}

}  // namespace

bool FloatRows::pays(const Problem& problem) {
  const SparseView& matrix = problem.rows().matrix;
  if (matrix.nonzeros() < kFewestDense / kCellsPerEntry * matrix.rows ||
      matrix.nonzeros() * problem.outputs() < kLeastWork)
    return false;
  std::uint64_t columns = 0;
  std::uint64_t rest = matrix.nonzeros();
  for (std::size_t j = 0; j < problem.features(); ++j) {
    if (kCellsPerEntry * problem.occurrences(j) < matrix.rows) continue;
    ++columns;
    rest -= problem.occurrences(j);
  }
  const std::uint64_t cells = matrix.rows * round_up(columns, kDenseColumnMultiple);
  return columns >= kFewestDense && 2 * (cells / kCellsPerEntry + rest) <= matrix.nonzeros() &&
         static_cast<double>(cells * sizeof(float) + rest * 12) <= sizeof(double) * room_for_dense_numbers(problem);
}

FloatRows::FloatRows(Objective& objective)
    : objective_(objective),
      at_(objective.coordinates()),
      matrix_(objective.problem().rows().matrix),
      dense_(dense_features(objective.problem())),
      stride_(round_up(dense_.size(), kDenseColumnMultiple)),
      table_(Buffer<float>::zeros(at_.outputs * stride_)),
      rest_weights_(at_.features * at_.outputs),
      bias_(at_.outputs),
      change_(Buffer<double>::zeros(round_up(matrix_.rows, kDenseRowMultiple) * at_.outputs)) {
  copy_rows();
  if (!rest_.indices.empty()) rest_product_.emplace(rest_.view(), at_.outputs, false);
}

void FloatRows::copy_rows() {
  const Buffer<std::uint32_t> places = places_of(dense_, matrix_.columns);
  const double* weights = objective_.rows().weights;
  std::vector<float> absent(stride_);
  for (std::size_t at = 0; at < dense_.size(); ++at)
    absent[at] = to_float(-at_.scale[dense_[at]] * at_.centre[dense_[at]]);
  panel_ = Buffer<float>::zeros(round_up(matrix_.rows, kDenseRowMultiple) * stride_);
  parallel_pieces(matrix_.rows, divide_up<std::size_t>(matrix_.rows, kMostParts), panel_.size(),
                  [&](std::size_t begin, std::size_t end) {
                    for (std::size_t row = begin; row < end; ++row) {
                      if (weights[row] == 0) continue;  // the scales ignore it, so it could overflow
                      float* out = &panel_[row * stride_];
                      std::ranges::copy(absent, out);
                      matrix_.for_each_in_row(row, [&](std::uint32_t j, double value) {
                        if (places[j] < dense_.size())
                          out[places[j]] = to_float(at_.scale[j] * (value - at_.centre[j]));
                      });
                    }
                  });
  rest_.columns = matrix_.columns;
  rest_.type = ValueType::doubles;
  for (std::size_t row = 0; row < matrix_.rows && dense_.size() < matrix_.columns; ++row) {
    matrix_.for_each_in_row(row, [&](std::uint32_t j, double value) {
      if (places[j] < dense_.size()) return;
      rest_.indices.push_back(j);
      rest_.doubles.push_back(value);
    });
    rest_.offsets.push_back(rest_.indices.size());
  }
}

void FloatRows::split(ConstSpan direction, double factor) {
  const std::size_t outputs = at_.outputs;
  for (std::size_t k = 0; k < outputs; ++k)
    bias_[k] = at_.scale[at_.features] * factor * direction[at_.features * outputs + k];
  for (std::size_t j = 0, place = 0; j < at_.features; ++j) {
    const bool is_dense = place < dense_.size() && dense_[place] == j;
    for (std::size_t k = 0; k < outputs; ++k) {
      const double move = factor * direction[j * outputs + k];
      if (is_dense) table_[k * stride_ + place] = to_float(move);
      rest_weights_[j * outputs + k] = is_dense ? 0 : at_.scale[j] * move;
      bias_[k] -= at_.centre[j] * rest_weights_[j * outputs + k];
    }
    place += is_dense ? 1 : 0;
  }
}

void FloatRows::through_rows(ConstSpan curvature, std::size_t begin, std::size_t end, double* sums) {
  const std::size_t outputs = at_.outputs;
  const std::size_t height =
      round_up(std::clamp<std::size_t>(kBlockBytes / (sizeof(float) * stride_), 16, kMostBlockRows), kDenseRowMultiple);
  std::vector<float> factors(height * outputs);
  for (; begin < end; begin += height) {
    const std::size_t count = std::min(height, end - begin);
    const Panel<float> panel{&panel_[begin * stride_], round_up(count, kDenseRowMultiple), stride_};
    double* change = &change_[begin * outputs];
    if (rest_product_) {
      multiply_rows({rest_.view(), rest_weights_.data(), outputs, change_.data(), bias_.data()}, begin, begin + count);
    } else {
      for (std::size_t row = 0; row < count; ++row) std::ranges::copy(bias_, change + row * outputs);
    }
    add_panel_product(panel, table_.data(), outputs, change);
    const RowFacts all = objective_.rows();
    const RowFacts block{count, outputs, all.loss, all.targets + begin, all.weights + begin};
    cpu::run(ApplyCurvature{{block}, &curvature[begin * outputs], change, outputs, change});
    std::transform(change, change + panel.rows * outputs, factors.begin(), to_float);
    add_transposed_panel_product(panel, stride_, factors.data(), outputs, sums);
  }
}

void FloatRows::hessian_product(ConstSpan curvature, ConstSpan direction, Span out) {
  objective_.check_time();
  objective_.count_passes(1);
  const std::size_t outputs = at_.outputs;
  // The direction is scaled so that a typical row's weighted change is near 1, in the middle of the floats' range.
  const double length = larger(std::sqrt(dot(direction.data(), direction.data(), direction.size())), kTiniest) /
                        static_cast<double>(matrix_.rows);
  split(direction, 1 / length);
  const std::size_t piece = round_up(
      std::max<std::size_t>(divide_up<std::size_t>(matrix_.rows, kMostParts), kMostBlockRows), kDenseRowMultiple);
  sums_.resize(divide_up(matrix_.rows, piece) * table_.size());
  parallel_pieces(matrix_.rows, piece, panel_.size() * outputs / 4, [&](std::size_t begin, std::size_t end) {
    double* own = &sums_[begin / piece * table_.size()];
    std::fill_n(own, table_.size(), 0);
    through_rows(curvature, begin, end, own);
  });
  for (std::size_t first = table_.size(); first < sums_.size(); first += table_.size())
    add_scaled(1, &sums_[first], table_.size(), sums_.data());
  if (rest_product_) rest_product_->run(change_.data(), rest_weights_.data());
  const Span totals = bias_;
  linalg::column_sums({}, ConstSpan(change_).first(matrix_.rows * outputs), totals);
  for (std::size_t j = 0, place = 0; j <= at_.features; ++j) {
    const bool is_dense = place < dense_.size() && dense_[place] == j;
    for (std::size_t k = 0, i = j * outputs; k < outputs; ++k, ++i) {
      const double sparse = j < at_.features ? rest_weights_[i] - at_.centre[j] * totals[k] : totals[k];
      out[i] = length * (is_dense ? sums_[k * stride_ + place] : at_.scale[j] * sparse) + at_.l2[j] * direction[i];
    }
    place += is_dense ? 1 : 0;
  }
}

}  // namespace sparsefit
