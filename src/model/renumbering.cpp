#include "model/renumbering.hpp"

#include "terms/encoding.hpp"

namespace sparsefit {

void renumber_features(Model& model, std::shared_ptr<const Encoding> encoding) {
  const std::vector<std::uint64_t> ids = model.encoding->ids_in(*encoding);
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t position = 0; position < model.features.size(); ++position) {
    const std::uint64_t id = model.features[position] - 1 < ids.size() ? ids[model.features[position] - 1] : 0;
    order.emplace_back(id != 0 ? id : encoding->levels.size() + 1 + position, position);
  }
  std::ranges::sort(order);
  const std::size_t width = model.scheme == Scheme::single ? model.outputs() : 0;
  Buffer<double> weights;
  std::vector<std::uint32_t> new_position(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    model.features[at] = order[at].first;
    weights.append({model.weights.data() + order[at].second * width, width});
    new_position[order[at].second] = static_cast<std::uint32_t>(at);
  }
  for (auto& [positions, values] : model.sparse_weights) {
    std::vector<std::pair<std::uint32_t, double>> pairs;
    pairs.reserve(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) pairs.emplace_back(new_position[positions[at]], values[at]);
    std::ranges::sort(pairs);
    for (std::size_t at = 0; at < values.size(); ++at) std::tie(positions[at], values[at]) = pairs[at];
  }
  model.weights = std::move(weights);
  model.null_weights = {};
  model.trained_ids = {};
  model.encoding = std::move(encoding);
}

}  // namespace sparsefit
