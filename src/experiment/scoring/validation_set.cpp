#include "experiment/scoring/validation_set.hpp"

#include "api/trainer.hpp"
#include "base/error.hpp"
#include "model/target_lookup.hpp"

namespace sparsefit {

ValidationSet::ValidationSet(const Dataset& data, const Model& shape) : data_(data), targets_(std::span(data.labels)) {
  const LabelSet& labels = data.label_set;
  if (data.matrix.rows == 0) throw InputError(data.name + ":1:1: there are no rows. Check that the file is complete.");
  if (!data.weights.empty() && std::ranges::max(data.weights) == 0)
    throw InputError(data.name + ": every row has weight zero. Give some rows a positive weight.");
  if (shape.is_classifier() && labels.too_many) {
    throw InputError(data.name + ": the labels are not classes. Use the training labels.");
  }
  const TargetLookup lookup(shape);
  std::vector<double> target_of_class;
  for (const Label& label : labels.distinct) {
    const auto target = lookup.find(label.spelling, labels.words ? std::nullopt : std::optional(label.value));
    if (!target) lookup.refuse(label.spelling, label.place);
    target_of_class.push_back(*target);
  }
  if (!shape.is_classifier()) return;
  for (double& target : targets_) target = target_of_class[labels.index_of(target)];
}

Metrics ValidationSet::score(const Model& model) const {
  const std::size_t outputs = model.outputs();
  const Buffer<double> weights = model.weights_for(data_.features);
  auto margins = Buffer<double>::in(data_.matrix.spill, data_.matrix.rows * outputs);
  compute_margins(model, data_.matrix, weights, margins);
  Scorer scorer(model.loss, outputs);
  for (std::size_t row = 0; row < targets_.size(); ++row) {
    scorer.add(&margins[row * outputs], targets_[row], data_.weight(row));
  }
  data_.check_source();
  return scorer.finish(data_.name);
}

}  // namespace sparsefit
