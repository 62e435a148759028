#include "objective/systems/block_hessian.hpp"

#include <cmath>

#include "base/error.hpp"
#include "objective/kept_work.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A larger block is not kept, since it would add much to a fit's memory.
constexpr std::size_t kMostKeptFeatures = 1024;
/// The square of a smaller probability could be subnormal, and slow.
constexpr double kNegligibleChance = 1e-100;

/// Where some features are among more, such as one class's among those of a pair, and where they start in a result.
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

std::vector<GramColumn> BlockHessian::columns_of(std::span<const std::uint32_t> features) const {
  std::vector<GramColumn> columns;
  columns.reserve(features.size());
  for (const std::uint32_t j : features)
    columns.push_back(objective_.problem().gram_column(j, scale_[j], centre_ == nullptr ? 0 : centre_[j]));
  return columns;
}

std::optional<SymmetricMatrix> BlockHessian::of_rows(std::span<const std::uint32_t> features, ConstSpan weights,
                                                     double wanted, Precision precision) {
  const bool samples = wanted < static_cast<double>(weights.size());
  if (samples && norms_.empty()) norms_ = squared_row_norms(rows_.matrix, scale_);
  const Buffer<double> drawn = samples ? draw_rows(weights, norms_, wanted) : Buffer<double>();
  return gram(rows_.matrix, columns_of(features), {drawn.empty() ? weights : drawn, precision, objective_.is_due()});
}

SymmetricMatrix BlockHessian::over_ranks(std::optional<SymmetricMatrix> own) const {
  if (objective_.cluster().any(!own) || !own) throw CutShort();
  objective_.cluster().sum(own->storage());
  return std::move(*own);
}

bool BlockHessian::keeps_blocks() const {
  return rows_.traits().is_quadratic && scale_ == objective_.coordinates().scale && centre_ != nullptr;
}

bool BlockHessian::is_kept(std::span<const std::size_t> parameters) const {
  return keeps_blocks() && std::ranges::includes(objective_.kept().gram.features, parameters);
}

SymmetricMatrix BlockHessian::of_kept(std::span<const std::uint32_t> features, double own_cost) {
  auto& [known, sums, spent] = objective_.kept().gram;
  if (!std::ranges::includes(known, features)) {
    // Once the blocks have cost as much as that of all features would, it ends the need for more.
    const Problem& problem = objective_.problem();
    const std::size_t all = problem.features() + 1;
    std::vector<std::uint32_t> wanted(features.begin(), features.end());
    if (all <= kMostKeptFeatures &&
        spent >= cost(problem, static_cast<double>(all), static_cast<double>(problem.data().total_nonzeros),
                      Fidelity::exact)) {
      wanted.resize(all);
      std::iota(wanted.begin(), wanted.end(), 0U);
    }
    sums = over_ranks(of_rows(wanted, rows_.weights, INFINITY, Precision::doubles));
    known = std::move(wanted);
    spent += own_cost;
  }
  const Placement own(known, features, 0);
  SymmetricMatrix block(features.size());
  for (std::size_t a = 0; a < block.size(); ++a) {
    for (std::size_t b = a; b < block.size(); ++b) block[a][b] = sums[own.places[a]][own.places[b]];
  }
  return block;
}

SymmetricMatrix BlockHessian::of_features(std::span<const std::uint32_t> features, ConstSpan curvatures,
                                          Fidelity fidelity) {
  const Problem& problem = objective_.problem();
  const auto size = static_cast<double>(features.size());
  double entries = 0;
  for (const std::uint32_t j : features)
    entries += j < problem.features() ? static_cast<double>(problem.occurrences(j)) : 0;
  const double wanted = sample_size(size, fidelity);
  if (keeps_blocks() && curvatures.data() == rows_.weights.data() && fidelity == Fidelity::exact &&
      features.size() <= kMostKeptFeatures)
    return of_kept(features, cost(problem, size, entries, fidelity));
  // Short rows cost so little that all are taken, and exactly.
  if (cost_by_pairs(problem, entries) <= cost_by_panels(problem, size, wanted, fidelity))
    return over_ranks(of_rows(features, curvatures, INFINITY, Precision::doubles));
  return over_ranks(of_rows(features, curvatures, wanted, precision_of(fidelity)));
}

SymmetricMatrix BlockHessian::of_parameters(std::span<const std::size_t> parameters, ConstSpan curvature,
                                            Fidelity fidelity) {
  ByClass features(rows_.outputs);
  for (const std::size_t i : parameters)
    features[i % rows_.outputs].push_back(static_cast<std::uint32_t>(i / rows_.outputs));
  if (features.size() == 1) return of_features(features[0], curvature, fidelity);
  const auto size = static_cast<double>(parameters.size());
  return cost_by_all_classes(objective_.problem(), size) < cost_by_class_pairs(objective_.problem(), size, fidelity)
             ? by_all_classes(features, parameters.size(), curvature)
             : over_ranks(by_class_pairs(features, curvature, fidelity));
}

double BlockHessian::chance(ConstSpan curvature, std::size_t row, std::size_t k) const {
  const double own = static_cast<double>(k) == rows_.targets[row] ? 1 : 0;
  const double p = curvature[row * rows_.outputs + k] / rows_.weights[row] + own;
  return p > kNegligibleChance ? p : 0;
}

/// Between classes, a row adds −weight · (p ⊗ x)(p ⊗ x)ᵀ. Within a class that would cancel, so those blocks are
/// replaced.
SymmetricMatrix BlockHessian::by_all_classes(const ByClass& features, std::size_t size, ConstSpan curvature) {
  const std::size_t outputs = rows_.outputs;
  std::vector<RowWriter> writers;
  writers.reserve(outputs);
  for (const auto& own : features) writers.emplace_back(rows_.matrix.fastest(), columns_of(own));
  const auto write = [&](std::size_t row, double* out, double root) {
    for (std::size_t k = 0; k < outputs; out += features[k++].size())
      writers[k](row, out, root * chance(curvature, row, k));
  };
  SymmetricMatrix sum = over_ranks(gram(size, {.weights = rows_.weights, .is_due = objective_.is_due()}, write));
  for (double& entry : sum.storage()) entry = -entry;
  for (std::size_t k = 0, start = 0; k < outputs; start += features[k++].size()) {
    const SymmetricMatrix own = of_features(features[k], curvatures(curvature, k), Fidelity::exact);
    for (std::size_t a = 0; a < own.size(); ++a) std::copy(own[a] + a, own[a] + own.size(), sum[start + a] + start + a);
  }
  return sum;
}

/// A row adds weight · pₖ pₘ · (eₖ − eₘ)(eₖ − eₘ)ᵀ ⊗ x xᵀ for each pair of classes. No term cancels another, and few
/// rows are in doubt between any one pair, so each pair draws its own small sample.
std::optional<SymmetricMatrix> BlockHessian::by_class_pairs(const ByClass& features, ConstSpan curvature,
                                                            Fidelity fidelity) {
  const std::size_t outputs = rows_.outputs;
  std::vector<std::size_t> starts{0};
  for (const auto& own : features) starts.push_back(starts.back() + own.size());
  std::vector<double> variances(outputs);
  for (std::size_t i = 0; i < curvature.size(); ++i)
    variances[i % outputs] += class_variance(curvature[i], rows_.weights[i / outputs]);

  SymmetricMatrix sum(starts.back());
  Buffer<double> doubts(rows_.matrix.rows);
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t m = k + 1; m < outputs; ++m) {
      if (objective_.is_due()()) return std::nullopt;
      double total = 0;
      for (std::size_t row = 0; row < doubts.size(); ++row)
        total += doubts[row] = rows_.weights[row] * chance(curvature, row, k) * chance(curvature, row, m);
      if (total == 0) continue;
      std::vector<std::uint32_t> both;
      std::ranges::set_union(features[k], features[m], std::back_inserter(both));
      // The shares of each class's pairs add up to at least 1.
      const double share = total / larger(smaller(variances[k], variances[m]), total);
      const double wanted = larger(share * sample_size(static_cast<double>(both.size()), fidelity), kLeastPairSample);
      std::optional<SymmetricMatrix> pair = of_rows(both, doubts, wanted, Precision::doubles);
      if (!pair) return std::nullopt;
      pair->mirror();
      const Placement first(both, features[k], starts[k]);
      const Placement second(both, features[m], starts[m]);
      add_block(*pair, 1, first, first, sum);
      add_block(*pair, -1, first, second, sum);
      add_block(*pair, 1, second, second, sum);
    }
  }
  return sum;
}

}  // namespace sparsefit
