#include "model/model.hpp"

#include <cmath>

#include "base/error.hpp"

namespace sparsefit {

std::size_t Model::nonzero_weights() const {
  return weights.size() - static_cast<std::size_t>(std::ranges::count(weights, 0.0));
}

double Model::margin_at(double threshold) const {
  if (classes.size() != 2) throw UsageError("--threshold needs a model of two classes. Leave it out.");
  return std::log(threshold) - std::log1p(-threshold);
}

Buffer<double> Model::weights_for(const FeatureSet& columns) const {
  const std::size_t width = outputs();
  auto aligned = Buffer<double>::zeros(columns.ids.size() * width);
  std::size_t position = 0;
  for (const std::uint32_t column : columns.columns_by_id) {
    while (position < features.size() && features[position] < columns.ids[column]) ++position;
    if (position == features.size()) break;
    if (features[position] == columns.ids[column]) {
      std::copy_n(&weights[position * width], width, &aligned[column * width]);
    }
  }
  return aligned;
}

}  // namespace sparsefit
