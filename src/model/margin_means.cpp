#include "model/margin_means.hpp"

#include "design/products/products.hpp"
#include "linalg/piecewise.hpp"
#include "terms/shapes/shape_features.hpp"

namespace sparsefit {
namespace {

/// From a mean per feature of the model.
std::vector<double> mean_parts(const Model& model, std::span<const double> means) {
  const Encoding* table = model.encoding.get();
  std::vector<double> parts((table == nullptr ? means.size() : table->terms.size()) * model.outputs());
  model.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const std::uint64_t id = model.features[position];
    if (table != nullptr && (id == 0 || id > table->levels.size())) return;
    parts[(table == nullptr ? position : table->term_of(id)) * model.outputs() + output] += weight * means[position];
  });
  return parts;
}

/// Sets the sums of the features of curves and pairs, which the rows lack.
void sum_lacking_shapes(const Model& model, const Dataset& data, std::span<const double> weights,
                        std::span<double> sums) {
  constexpr std::size_t kMostPieces = 16;
  const ShapeFeatures shapes(model.encoding.get());
  if (!shapes.are_lacking_in(data)) return;
  const std::uint64_t first = model.encoding->plain_features() + 1;
  std::vector<double> by_id(model.encoding->levels.size() + 1 - first);
  const std::size_t rows = data.matrix.rows;
  const auto add_rows = [&](std::size_t begin, std::size_t end, CompensatedSum* totals) {
    Buffer<std::uint64_t> ids;
    Buffer<double> values;
    for (std::size_t row = begin; row < end; ++row) {
      if (weights[row] == 0) continue;
      shapes.read_row(data, row, ids, values);
      for (std::size_t at = ids.size(); at > 0 && ids[at - 1] >= first; --at)
        totals[ids[at - 1] - first].add(weights[row] * values[at - 1]);
    }
  };
  sum_pieces(rows, divide_up(rows, kMostPieces), rows * model.encoding->terms.size(), by_id, add_rows);
  for (std::size_t position = 0; position < sums.size(); ++position) {
    if (model.features[position] >= first) sums[position] = by_id[model.features[position] - first];
  }
}

double guess_mean(const Encoding& table, std::uint64_t id) {
  const Term term(table, table.term_of(id));
  const std::size_t level = id - term.begin - 1;
  if (term.kind == TermKind::curve) return term.axes[0].shares[level];
  if (term.kind == TermKind::pair)
    return term.axes[0].shares[level / term.axes[1].size()] * term.axes[1].shares[level % term.axes[1].size()];
  const double share = table.rows > 0 ? table.counts[id - 1] / table.rows : 0;
  if (level >= term.rules().count_with_units(term)) return share;
  if (term.kind != TermKind::cross) return term.kind == TermKind::date ? 0 : term.own().mean;
  const auto factor = [&](std::size_t column) {
    return has_values(table.columns[column].role) ? table.columns[column].mean : 1;
  };
  return share * factor(term.column) * factor(term.partner);
}

}  // namespace

MarginMeans MarginMeans::of(Cluster& cluster, const Model& model, const Dataset& data) {
  auto weights = Buffer<double>::in(data.matrix.spill, data.matrix.rows);
  CompensatedSum own_weight;
  for (std::size_t row = 0; row < weights.size(); ++row) own_weight.add(data.weight(row));
  const double total = cluster.total(own_weight.value());
  CompensatedSum offset;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    weights[row] = data.weight(row) / total;
    offset.add(weights[row] * data.offset(row));
  }
  MarginMeans found{{}, cluster.total(offset.value())};
  if (!model.encoding && model.features.size() * model.outputs() > kMostWeights) return found;
  auto by_column = Buffer<double>::zeros(data.matrix.columns);
  if (!by_column.empty() && !weights.empty())
    Products(data.matrix, 1).backward(weights.data(), false, by_column.data());
  const Buffer<std::uint32_t> positions = model.positions_for(data.features);
  std::vector<double> means(model.features.size());
  for (std::size_t column = 0; column < positions.size(); ++column) {
    if (positions[column] < means.size()) means[positions[column]] = by_column[column];
  }
  sum_lacking_shapes(model, data, weights, means);
  found.parts = mean_parts(model, means);
  cluster.sum(found.parts);
  return found;
}

MarginMeans MarginMeans::guess(const Model& model) {
  std::vector<double> means;
  for (const std::uint64_t id : model.features)
    means.push_back(id == 0 || id > model.encoding->levels.size() ? 0 : guess_mean(*model.encoding, id));
  return {mean_parts(model, means)};
}

}  // namespace sparsefit
