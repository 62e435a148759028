#include "model/renumbering.hpp"

#include "terms/encoding.hpp"

namespace sparsefit {

Model renumbered(const Model& old, std::shared_ptr<const Encoding> encoding) {
  const std::vector<std::uint64_t> ids = old.encoding->ids_in(*encoding);
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t position = 0; position < old.features.size(); ++position) {
    const std::uint64_t id = old.features[position] - 1 < ids.size() ? ids[old.features[position] - 1] : 0;
    order.emplace_back(id != 0 ? id : encoding->levels.size() + 1 + position, position);
  }
  std::ranges::sort(order);
  Model model;
  std::tie(model.loss, model.classes, model.positive_class, model.intercept, model.scheme, model.has_offsets,
           model.name) =
      std::tie(old.loss, old.classes, old.positive_class, old.intercept, old.scheme, old.has_offsets, old.name);
  model.encoding = std::move(encoding);
  const std::size_t width = old.scheme == Scheme::single ? old.outputs() : 0;
  std::vector<std::uint32_t> new_position(order.size());
  for (const auto& [id, position] : order) {
    new_position[position] = static_cast<std::uint32_t>(model.features.size());
    model.features.push_back(id);
    model.weights.append({old.weights.data() + position * width, width});
  }
  for (const auto& [positions, values] : old.sparse_weights) {
    std::vector<std::pair<std::uint32_t, double>> pairs;
    pairs.reserve(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) pairs.emplace_back(new_position[positions[at]], values[at]);
    std::ranges::sort(pairs);
    SparseWeights& output = model.sparse_weights.emplace_back();
    for (const auto& [position, value] : pairs) {
      output.positions.push_back(position);
      output.values.push_back(value);
    }
  }
  return model;
}

}  // namespace sparsefit
