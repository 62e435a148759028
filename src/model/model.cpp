#include "model/model.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"

namespace sparsefit {

Model Model::copy() const {
  const auto same = []<class T>(const Buffer<T>& values) { return Buffer<T>(std::span<const T>(values)); };
  Model own{loss,   classes, positive_class, intercept,          same(features), same(weights), trained_ids, training,
            scheme, {},      has_offsets,    same(null_weights), encoding};
  for (const auto& [positions, values] : sparse_weights) own.sparse_weights.push_back({same(positions), same(values)});
  own.covariance = covariance;
  return own;
}

std::size_t Model::nonzero_weights() const {
  std::size_t count = weights.size() - static_cast<std::size_t>(std::ranges::count(weights, 0.0));
  for (const SparseWeights& output : sparse_weights) count += output.values.size();
  return count;
}

double Model::weight(std::uint64_t id, std::size_t output) const {
  const auto position = static_cast<std::size_t>(std::ranges::lower_bound(features, id) - features.begin());
  if (position == features.size() || features[position] != id) return 0;
  if (scheme == Scheme::single) return weights[position * outputs() + output];
  const auto& [positions, values] = sparse_weights[output];
  const std::uint32_t* found = std::ranges::lower_bound(positions, position);
  return found != positions.end() && *found == position ? values.begin()[found - positions.begin()] : 0;
}

double Model::margin_at(double threshold) const {
  if (!has_two_classes() && scheme != Scheme::multilabel)
    throw UsageError("‹threshold› needs a model of two classes, or a multilabel one. Leave it out.");
  if (!traits_of(loss).gives_probabilities)
    throw UsageError("‹threshold› is a probability, which the hinge losses do not give. Use ‹type› margin.");
  return std::log(threshold) - std::log1p(-threshold);
}

Buffer<std::uint32_t> Model::positions_for(const FeatureSet& columns) const {
  Buffer<std::uint32_t> positions(columns.ids.size(), static_cast<std::uint32_t>(features.size()));
  std::uint32_t position = 0;
  for (const std::uint32_t column : columns.columns_by_id) {
    while (position < features.size() && features[position] < columns.ids[column]) ++position;
    if (position == features.size()) break;
    if (features[position] == columns.ids[column]) positions[column] = position;
  }
  return positions;
}

Buffer<double> gather_rows(const Buffer<double>& table, std::size_t width, std::span<const std::uint32_t> positions) {
  auto rows = Buffer<double>::zeros(positions.size() * width);
  for (std::size_t row = 0; row < positions.size(); ++row) {
    const std::size_t first = positions[row] * width;
    if (first < table.size()) std::copy_n(&table[first], width, &rows[row * width]);
  }
  return rows;
}

SparseMatrix Model::weights_by_column(std::span<const std::uint32_t> positions) const {
  SparseMatrix by_column;
  // Features without a column go to one more row, which nothing reads.
  Buffer<std::size_t> column_of(features.size() + 1, positions.size());
  for (std::size_t column = 0; column < positions.size(); ++column) column_of[positions[column]] = column;
  Buffer<std::uint64_t>& starts = by_column.offsets = Buffer<std::uint64_t>::zeros(positions.size() + 3);
  for_each_weight([&](std::size_t position, std::size_t, double) { ++starts[column_of[position] + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  by_column.indices.resize(starts.end()[-1]);
  by_column.doubles.resize(starts.end()[-1]);
  for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const std::uint64_t entry = starts[column_of[position] + 1]++;
    by_column.indices[entry] = static_cast<std::uint32_t>(output);
    by_column.doubles[entry] = weight;
  });
  by_column.type = ValueType::doubles;
  return by_column;
}

SparseMatrix Model::weights_by_id(IdRange ids) const {
  Buffer<std::uint32_t> positions(ids.last + 1 - ids.first, static_cast<std::uint32_t>(features.size()));
  for (std::uint32_t at = 0; at < features.size(); ++at) {
    if (features[at] >= ids.first && features[at] <= ids.last) positions[features[at] - ids.first] = at;
  }
  return weights_by_column(positions);
}

void Model::predict_in_place(std::span<double> margins) const {
  if (scheme != Scheme::one_against_rest || !traits_of(loss).gives_probabilities)
    return sparsefit::predict_in_place(loss, scheme == Scheme::single ? outputs() : 1, margins);
  for (double& margin : margins) margin = -softplus(-margin);
  sparsefit::predict_in_place(Softmax(), outputs(), margins);
}

}  // namespace sparsefit
