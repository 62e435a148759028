#include "model/label_models.hpp"

#include "base/text.hpp"

namespace sparsefit {

Model model_of_label(const Model& model, std::size_t output) {
  Model part;
  part.loss = model.loss;
  part.classes = kAbsentAndPresent;
  part.intercept = {model.intercept[output]};
  const auto& [positions, values] = model.sparse_weights[output];
  for (const std::uint32_t position : positions) part.features.push_back(model.features[position]);
  part.weights.append(values);
  return part;
}

void join_label_models(std::span<Model> parts, Model& joint) {
  Buffer<std::uint64_t> merged;
  for (const Model& part : parts) {
    merged.resize(joint.features.size() + part.features.size());
    const std::uint64_t* end = std::ranges::set_union(joint.features, part.features, merged.begin()).out;
    merged.resize(static_cast<std::size_t>(end - merged.begin()));
    std::swap(merged, joint.features);
  }
  joint.intercept.clear();
  for (Model& part : parts) {
    Buffer<std::uint32_t> positions(part.features.size());
    for (std::uint32_t at = 0, position = 0; at < positions.size(); ++at) {
      while (joint.features[position] != part.features[at]) ++position;
      positions[at] = position;
    }
    joint.intercept.push_back(part.intercept[0]);
    joint.sparse_weights.push_back({std::move(positions), std::move(part.weights)});
    part = Model();
  }
}

std::optional<std::size_t> find_class(const Model& model, std::string_view label) {
  const auto found = std::ranges::find_if(model.classes, [&](const auto& known) { return same_label(known, label); });
  return found == model.classes.end() ? std::nullopt : std::optional<std::size_t>(found - model.classes.begin());
}

}  // namespace sparsefit
