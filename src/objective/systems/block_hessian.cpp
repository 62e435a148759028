#include "objective/systems/block_hessian.hpp"

#include <cmath>

#include "base/error.hpp"
#include "design/sparse/row_parts.hpp"
#include "linalg/vector_kernels.hpp"
#include "objective/systems/row_writer.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A panel of this many bytes keeps the threads busy for a while, and stays in the shared cache.
constexpr std::size_t kPanelBytes = std::size_t{1} << 21;
constexpr std::size_t kLeastPanelRows = 256;
/// A part's private sums repay their clearing and adding with so many entries per cell.
constexpr std::size_t kEntriesPerSum = 2;
/// So many rows of a matrix stay in the cache while it is read across.
constexpr std::size_t kBlockRows = 32;
/// The square of a smaller probability could be subnormal, and slow.
constexpr double kNegligibleChance = 1e-100;

/// Where one class's features are among those of a pair of classes, and among all parameters.
struct Placement {
  Placement(std::span<const std::uint32_t> of_pair, std::span<const std::uint32_t> own, std::size_t first)
      : start(first) {
    for (const std::uint32_t j : own)
      places.push_back(static_cast<std::size_t>(std::ranges::lower_bound(of_pair, j) - of_pair.begin()));
  }
  std::vector<std::size_t> places;
  std::size_t start;
};

void add_block(const SymmetricMatrix& pair, double sign, const Placement& rows, const Placement& columns,
               SymmetricMatrix& sum) {
  for (std::size_t a = 0; a < rows.places.size(); ++a) {
    const double* from = pair[rows.places[a]];
    double* to = sum[rows.start + a] + columns.start;
    for (std::size_t b = 0; b < columns.places.size(); ++b) to[b] += sign * from[columns.places[b]];
  }
}

}  // namespace

Buffer<std::uint32_t> places_of(std::span<const std::uint32_t> features, std::size_t columns) {
  Buffer<std::uint32_t> places(columns + 1, static_cast<std::uint32_t>(features.size()));
  for (std::uint32_t place = 0; place < features.size(); ++place) places[features[place]] = place;
  return places;
}

double BlockHessian::cost_of_classes(const Problem& problem, double parameters, Fidelity fidelity) {
  return smaller(cost_by_class_pairs(problem, parameters, fidelity), cost_by_all_classes(problem, parameters));
}

double BlockHessian::cost(const Problem& problem, double features, double entries, Fidelity fidelity) {
  return smaller(cost_by_pairs(problem, entries),
                 cost_by_panels(problem, features, sample_size(features, fidelity), fidelity));
}

Buffer<double> BlockHessian::curvatures(ConstSpan curvature, std::size_t output) const {
  if (rows_.outputs == 1) return Buffer<double>(curvature);
  Buffer<double> result(rows_.matrix.rows);
  parallel_elements(result.size(), [&](std::size_t row) {
    result[row] = class_variance(curvature[row * rows_.outputs + output], rows_.weights[row]);
  });
  return result;
}

std::vector<BlockHessian::Sampled> BlockHessian::sample(ConstSpan weights, double wanted) {
  std::vector<Sampled> rows;
  if (wanted >= static_cast<double>(weights.size())) {
    for (std::size_t row = 0; row < weights.size(); ++row) {
      if (weights[row] > 0) rows.push_back({row, weights[row]});
    }
    return rows;
  }
  if (norms_.empty()) {
    norms_.resize(weights.size());
    const double* scale = objective_.coordinates().scale;
    parallel_pieces(norms_.size(), kLeastPanelRows, rows_.matrix.nonzeros(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        double square = 1;
        rows_.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
          square += (value * scale[column]) * (value * scale[column]);
        });
        norms_[row] = square;
      }
    });
  }
  double total = 0;
  linalg::dots(std::array{DotPair{weights, norms_}}, {&total, 1});
  // Each row adds its chance to a running sum, and is drawn when that passes 1: no seed, and no clumps.
  double credit = 0.5;
  for (std::size_t row = 0; row < weights.size() && total > 0; ++row) {
    const double chance = smaller(wanted * weights[row] * norms_[row] / total, 1);
    if (chance < 1) {
      credit += chance;
      if (credit < 1) continue;
      credit -= 1;
    }
    rows.push_back({row, weights[row] / chance});
  }
  return rows;
}

template <class T, class Fill>
void BlockHessian::add_rows(std::span<const Sampled> rows, SymmetricMatrix& sum, const Fill& fill) const {
  const std::size_t stride = sum.size();
  if (stride == 0) return;
  const std::size_t height = std::min(rows.size(), std::max(kPanelBytes / (sizeof(T) * stride), kLeastPanelRows));
  Buffer<T> panel(height * stride);
  for (std::size_t first = 0; first < rows.size(); first += height) {
    if (first > 0 && objective_.cluster().size() == 1 && objective_.is_due()()) throw CutShort();
    const std::size_t count = std::min(height, rows.size() - first);
    parallel_pieces(count, divide_up<std::size_t>(count, 4 * thread_count()), count * stride,
                    [&](std::size_t begin, std::size_t end) {
                      for (std::size_t at = begin; at < end; ++at)
                        fill(rows[first + at].row, &panel[at * stride], std::sqrt(rows[first + at].weight));
                    });
    add_gram(Panel<T>{panel.data(), count, stride}, 1, sum.triangle());
  }
}

SymmetricMatrix BlockHessian::of_sample(std::span<const std::uint32_t> features, std::span<const Sampled> rows,
                                        Fidelity fidelity) const {
  SymmetricMatrix sum(features.size());
  const RowWriter writer(objective_, features);
  fidelity == Fidelity::rough ? add_rows<float>(rows, sum, writer) : add_rows<double>(rows, sum, writer);
  return sum;
}

SymmetricMatrix BlockHessian::by_pairs(std::span<const std::uint32_t> features, ConstSpan curvatures,
                                       bool is_centred) const {
  const SparseView& matrix = rows_.matrix;
  const CoordinateFacts& at = objective_.coordinates();
  const Buffer<std::uint32_t> places = places_of(features, matrix.columns);
  const std::size_t size = features.size();
  // The sums are not centred, and have one more column for the constant 1. A pair goes to either side of the diagonal.
  const std::size_t stride = size + 1;
  const std::size_t parts = std::clamp<std::size_t>(
      matrix.nonzeros() / (kEntriesPerSum * stride * stride + kSmallestParallelWork), 1, kMostParts);
  const auto cuts = cut_rows(matrix, parts);
  auto halves = Buffer<double>::zeros(parts * stride * stride);
  parallel_tasks(parts, matrix.nonzeros(), [&](std::size_t part) {
    double* half = &halves[part * stride * stride];
    std::vector<std::pair<std::size_t, double>> entries(stride);
    for (std::size_t row = cuts[part]; row < cuts[part + 1]; ++row) {
      if (curvatures[row] == 0) continue;
      std::size_t count = 0;
      matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
        entries[count] = {places[column], value * at.scale[column]};
        count += places[column] < size ? 1 : 0;
      });
      entries[count++] = {size, 1};
      for (std::size_t a = 0; a < count; ++a) {
        double* target = half + entries[a].first * stride;
        const double factor = curvatures[row] * entries[a].second;
        for (std::size_t b = 0; b < a; ++b) target[entries[b].first] += factor * entries[b].second;
        target[entries[a].first] += 0.5 * factor * entries[a].second;
      }
    }
  });
  for (std::size_t part = 1; part < parts; ++part)
    add_scaled(1, &halves[part * stride * stride], stride * stride, halves.data());
  const auto raw = [&](std::size_t a, std::size_t b) { return halves[a * stride + b] + halves[b * stride + a]; };
  std::vector<double> shifts;
  std::vector<double> totals;
  for (std::size_t a = 0; a < size; ++a) {
    shifts.push_back(at.scale[features[a]] *
                     (features[a] == matrix.columns ? 1 : (is_centred ? -at.centre[features[a]] : 0)));
    totals.push_back(raw(a, size));
  }
  const double total = raw(size, size);
  SymmetricMatrix sum(size);
  parallel_pieces(size, kBlockRows, size * size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t b = begin; b < size; ++b) {
      for (std::size_t a = begin; a < std::min(end, b + 1); ++a)
        sum[a][b] = raw(a, b) + shifts[a] * totals[b] + shifts[b] * (totals[a] + shifts[a] * total);
    }
  });
  return sum;
}

SymmetricMatrix BlockHessian::of_features(std::span<const std::uint32_t> features, ConstSpan curvatures,
                                          Fidelity fidelity) {
  const Problem& problem = objective_.problem();
  const auto size = static_cast<double>(features.size());
  double entries = 0;
  for (const std::uint32_t j : features)
    entries += j < problem.features() ? static_cast<double>(problem.occurrences(j)) : 0;
  const double wanted = sample_size(size, fidelity);
  const bool takes_panels = cost_by_panels(problem, size, wanted, fidelity) < cost_by_pairs(problem, entries);
  SymmetricMatrix sum =
      takes_panels ? of_sample(features, sample(curvatures, wanted), fidelity) : by_pairs(features, curvatures, true);
  objective_.cluster().sum(sum.storage());
  return sum;
}

SymmetricMatrix BlockHessian::of_parameters(std::span<const std::size_t> parameters, ConstSpan curvature,
                                            Fidelity fidelity) {
  if (rows_.outputs > 1) {
    const auto size = static_cast<double>(parameters.size());
    return cost_by_all_classes(objective_.problem(), size) < cost_by_class_pairs(objective_.problem(), size, fidelity)
               ? by_all_classes(parameters, curvature)
               : by_class_pairs(parameters, curvature, fidelity);
  }
  const std::vector<std::uint32_t> features(parameters.begin(), parameters.end());
  return of_features(features, curvature, fidelity);
}

double BlockHessian::chance(ConstSpan curvature, std::size_t row, std::size_t k) const {
  const double own = static_cast<double>(k) == rows_.targets[row] ? 1 : 0;
  const double p = curvature[row * rows_.outputs + k] / rows_.weights[row] + own;
  return p > kNegligibleChance ? p : 0;
}

/// Between classes, a row adds −weight · (p ⊗ x)(p ⊗ x)ᵀ. Within a class that would cancel, so those blocks are
/// replaced.
SymmetricMatrix BlockHessian::by_all_classes(std::span<const std::size_t> parameters, ConstSpan curvature) {
  const std::size_t outputs = rows_.outputs;
  std::vector<std::vector<std::uint32_t>> features(outputs);
  for (const std::size_t i : parameters) features[i % outputs].push_back(static_cast<std::uint32_t>(i / outputs));
  std::vector<RowWriter> writers;
  writers.reserve(outputs);
  for (const auto& own : features) writers.emplace_back(objective_, own);
  SymmetricMatrix sum(parameters.size());
  add_rows<double>(sample(rows_.weights, INFINITY), sum, [&](std::size_t row, double* out, double root) {
    for (std::size_t k = 0; k < outputs; out += features[k++].size())
      writers[k](row, out, root * chance(curvature, row, k));
  });
  for (double& entry : sum.storage()) entry = -entry;
  for (std::size_t k = 0, start = 0; k < outputs; start += features[k++].size()) {
    const SymmetricMatrix own = of_features(features[k], curvatures(curvature, k), Fidelity::exact);
    for (std::size_t a = 0; a < own.size(); ++a) std::copy(own[a] + a, own[a] + own.size(), sum[start + a] + start + a);
  }
  return sum;
}

/// A row adds weight · pₖ pₘ · (eₖ − eₘ)(eₖ − eₘ)ᵀ ⊗ x xᵀ for each pair of classes. No term cancels another, and few
/// rows are in doubt between any one pair, so each pair draws its own small sample.
SymmetricMatrix BlockHessian::by_class_pairs(std::span<const std::size_t> parameters, ConstSpan curvature,
                                             Fidelity fidelity) {
  const std::size_t outputs = rows_.outputs;
  std::vector<std::vector<std::uint32_t>> features(outputs);
  for (const std::size_t i : parameters) features[i % outputs].push_back(static_cast<std::uint32_t>(i / outputs));
  std::vector<std::size_t> starts{0};
  for (const auto& own : features) starts.push_back(starts.back() + own.size());
  std::vector<double> variances(outputs);
  for (std::size_t i = 0; i < curvature.size(); ++i)
    variances[i % outputs] += class_variance(curvature[i], rows_.weights[i / outputs]);

  SymmetricMatrix sum(parameters.size());
  Buffer<double> doubts(rows_.matrix.rows);
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t m = k + 1; m < outputs; ++m) {
      if (objective_.is_due()()) throw CutShort();
      double total = 0;
      for (std::size_t row = 0; row < doubts.size(); ++row)
        total += doubts[row] = rows_.weights[row] * chance(curvature, row, k) * chance(curvature, row, m);
      if (total == 0) continue;
      std::vector<std::uint32_t> both;
      std::ranges::set_union(features[k], features[m], std::back_inserter(both));
      // The shares of each class's pairs add up to at least 1.
      const double share = total / larger(smaller(variances[k], variances[m]), total);
      const double wanted = larger(share * sample_size(static_cast<double>(both.size()), fidelity), kLeastPairSample);
      SymmetricMatrix pair = of_sample(both, sample(doubts, wanted), Fidelity::exact);
      pair.mirror();
      add_block(pair, 1, {both, features[k], starts[k]}, {both, features[k], starts[k]}, sum);
      add_block(pair, -1, {both, features[k], starts[k]}, {both, features[m], starts[m]}, sum);
      add_block(pair, 1, {both, features[m], starts[m]}, {both, features[m], starts[m]}, sum);
    }
  }
  return sum;
}

}  // namespace sparsefit
