#include "objective/preconditioners/field_coupling.hpp"

#include <cmath>

#include "design/row_parts.hpp"
#include "objective/systems/block_hessian.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A level that meets more than one in so many of the core's columns is faster in a dense product.
constexpr std::size_t kDenseFill = 5;
constexpr std::size_t kCouplingPanelRows = 256;
/// Enough rows to cover a cache miss.
constexpr std::uint64_t kRowsAhead = 6;

/// The rows of B for some levels. GCC drops a call that only prefetches, unless it is inlined.
[[gnu::flatten]] SparseMatrix couple(const Objective& objective, const FieldLayout& layout,
                                     std::span<const std::uint32_t> levels, ConstSpan curvatures) {
  const Design& matrix = objective.problem().rows().matrix;
  const SparseView columns = layout.columns;
  const double* scale = objective.coordinates().scale;
  const std::size_t size = layout.core.size();
  SparseMatrix result;
  std::vector<double> sums(size + 1);  // the last gathers what lies outside the core
  for (const std::uint32_t level : levels) {
    const std::uint64_t end = columns.offsets[level + 1];
    std::uint64_t entry = columns.offsets[level];
    columns.for_each_in_row(level, [&](std::uint32_t row, double value) {
      const std::uint32_t ahead = columns.indices[std::min(entry + kRowsAhead, end - 1)];
      matrix.prefetch(ahead, columns.indices[std::min(entry++ + 2 * kRowsAhead, end - 1)]);
      __builtin_prefetch(&curvatures[ahead]);
      const double factor = curvatures[row] * value;
      matrix.for_each_in_row(row, [&](std::uint32_t j, double other) { sums[layout.places[j]] += factor * other; });
      sums[size - 1] += factor;
    });
    for (std::uint32_t place = 0; place < size; ++place) {
      if (sums[place] == 0) continue;
      result.indices.push_back(place);
      result.doubles.push_back(std::exchange(sums[place], 0) * scale[level] * scale[layout.core[place]]);
    }
    result.offsets.push_back(result.indices.size());
  }
  return result;
}

/// The sum of every rank's matrix.
SparseMatrix add_over_ranks(const SparseMatrix& own, Cluster& cluster) {
  const auto gather = [&]<class T>(const Buffer<T>& array) {
    std::vector<Buffer<T>> all;
    for (const std::string& bytes :
         cluster.gather({reinterpret_cast<const char*>(array.data()), array.size() * sizeof(T)}))
      std::ranges::copy(bytes, reinterpret_cast<char*>(all.emplace_back(bytes.size() / sizeof(T)).data()));
    return all;
  };
  const auto offsets = gather(own.offsets);
  const auto indices = gather(own.indices);
  const auto values = gather(own.doubles);
  SparseMatrix sum;
  sum.columns = own.columns;
  sum.type = ValueType::doubles;
  std::vector<double> row(own.columns);
  for (std::size_t level = 0; level + 1 < own.offsets.size(); ++level) {
    for (std::size_t rank = 0; rank < offsets.size(); ++rank) {
      for (auto entry = offsets[rank][level]; entry < offsets[rank][level + 1]; ++entry)
        row[indices[rank][entry]] += values[rank][entry];
    }
    for (std::uint32_t place = 0; place < row.size(); ++place) {
      if (row[place] == 0) continue;
      sum.indices.push_back(place);
      sum.doubles.push_back(std::exchange(row[place], 0));
    }
    sum.offsets.push_back(sum.indices.size());
  }
  return sum;
}

void subtract_square_of(const SparseView& matrix, ConstSpan factors, SymmetricMatrix& sum) {
  const std::size_t size = sum.size();
  if (size == 0) return;
  const auto is_dense = [&](std::size_t level) {
    return size > kDenseFill && kDenseFill * (matrix.offsets[level + 1] - matrix.offsets[level]) > size;
  };
  // A task owns some rows of the sum, so their number does not change the order of additions.
  const auto tasks = static_cast<std::uint32_t>(std::bit_floor(std::min(thread_count(), size)));
  parallel_tasks(tasks, 8 * matrix.nonzeros(), [&](std::size_t task) {
    const std::uint32_t* places = matrix.indices;
    const double* values = static_cast<const double*>(matrix.values);
    for (std::size_t level = 0; level < factors.size(); ++level) {
      if (is_dense(level)) continue;
      const std::uint64_t end = matrix.offsets[level + 1];
      for (auto a = matrix.offsets[level]; a < end; ++a) {
        if ((places[a] & (tasks - 1)) != task) continue;
        double* row = sum[places[a]];
        const double factor = factors[level] * values[a];
        for (auto b = a; b < end; ++b) row[places[b]] -= factor * values[b];
      }
    }
  });
  Buffer<double> panel;
  for (std::size_t level = 0; level < factors.size(); ++level) {
    if (is_dense(level)) {
      double* row = panel.extend(size);
      std::fill_n(row, size, 0);
      const double root = std::sqrt(factors[level]);
      matrix.for_each_in_row(level, [&](std::uint32_t place, double value) { row[place] = root * value; });
    }
    if (panel.size() == kCouplingPanelRows * size || (level + 1 == factors.size() && !panel.empty())) {
      add_gram(Panel<double>{panel.data(), panel.size() / size, size}, -1, sum.triangle());
      panel.clear();
    }
  }
}

}  // namespace

FieldCoupling::FieldCoupling(const Objective& objective, const FieldLayout& layout, const Field& field,
                             ConstSpan curvatures, const std::function<double(std::uint32_t)>& totals) {
  matrix_.columns = layout.core.size();
  matrix_.type = ValueType::doubles;
  if (layout.core.size() == 1) {
    const double* scale = objective.coordinates().scale;
    for (const std::uint32_t level : field.columns) {
      matrix_.indices.push_back(0);
      matrix_.doubles.push_back(totals(level) * scale[level] * constant_scale(objective.coordinates()));
      matrix_.offsets.push_back(matrix_.indices.size());
    }
    return;
  }
  const std::size_t piece = divide_up<std::size_t>(field.columns.size(), kMostParts);
  std::vector<SparseMatrix> parts(divide_up(field.columns.size(), piece));
  parallel_pieces(field.columns.size(), piece, 8 * field.entries, [&](std::size_t begin, std::size_t end) {
    parts[begin / piece] = couple(objective, layout, std::span(field.columns).subspan(begin, end - begin), curvatures);
  });
  for (const SparseMatrix& part : parts) {
    for (const std::uint64_t end : std::span(part.offsets).subspan(1))
      matrix_.offsets.push_back(matrix_.indices.size() + end);
    matrix_.indices.append(part.indices);
    matrix_.doubles.append(part.doubles);
  }
  if (objective.cluster().size() > 1) matrix_ = add_over_ranks(matrix_, objective.cluster());
}

void FieldCoupling::subtract_square(ConstSpan factors, std::span<const std::uint32_t> kept,
                                    SymmetricMatrix& sum) const {
  if (kept.size() == matrix_.columns) return subtract_square_of(matrix(), factors, sum);
  const Buffer<std::uint32_t> places = places_of(kept, matrix_.columns);
  SparseMatrix part;
  part.type = ValueType::doubles;
  for (std::size_t level = 0; level < factors.size(); ++level) {
    matrix().for_each_in_row(level, [&](std::uint32_t place, double value) {
      if (places[place] == kept.size()) return;
      part.indices.push_back(places[place]);
      part.doubles.push_back(value);
    });
    part.offsets.push_back(part.indices.size());
  }
  subtract_square_of(part.view(), factors, sum);
}

}  // namespace sparsefit
