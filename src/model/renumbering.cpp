#include "model/renumbering.hpp"

#include <unordered_map>

#include "model/encoding.hpp"

namespace sparsefit {

void renumber_features(Model& model, std::shared_ptr<const Encoding> encoding) {
  std::unordered_map<std::string, std::uint64_t> id_of;
  for (std::uint64_t id = 1; id <= encoding->levels.size(); ++id) id_of.emplace(encoding->name_of(id), id);
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t position = 0; position < model.features.size(); ++position) {
    const auto found = id_of.find(model.encoding->name_of(model.features[position]));
    order.emplace_back(found != id_of.end() ? found->second : encoding->levels.size() + 1 + position, position);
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
