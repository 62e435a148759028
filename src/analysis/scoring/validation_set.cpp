#include "analysis/scoring/validation_set.hpp"

#include <fmt/format.h>

#include "analysis/scoring/lorenz.hpp"
#include "analysis/scoring/scorer.hpp"
#include "base/error.hpp"
#include "model/predictor.hpp"
#include "model/target_lookup.hpp"
#include "terms/shapes/shape_features.hpp"

namespace sparsefit {

namespace {

/// Adds what a model's curves and pairs give in rows that were read without them.
class LackingShapes {
 public:
  LackingShapes(const Model& model, const Dataset& data)
      : data_(data), features_(model.encoding.get()), are_lacking_(features_.are_lacking_in(data)) {
    if (!are_lacking_) return;
    first_id_ = model.encoding->plain_features() + 1;
    weights_ = model.weights_by_id({first_id_, model.encoding->levels.size()});
  }

  void add_to(std::size_t row, double* margins) {
    if (!are_lacking_) return;
    features_.read_row(data_, row, ids_, values_);
    for (std::size_t at = 0; at < ids_.size(); ++at) {
      if (ids_[at] < first_id_) continue;
      weights_.view().for_each_in_row(ids_[at] - first_id_,
                                      [&](std::uint32_t k, double weight) { margins[k] += values_[at] * weight; });
    }
  }

 private:
  const Dataset& data_;
  ShapeFeatures features_;
  bool are_lacking_;
  std::uint64_t first_id_ = 0;
  SparseMatrix weights_;
  Buffer<std::uint64_t> ids_;
  Buffer<double> values_;
};

}  // namespace

void for_each_margin(const Model& model, const Dataset& data, std::span<const std::uint8_t> flags,
                     const std::function<void(std::size_t, const double*, double)>& visit) {
  constexpr std::size_t kMarginsAtOnce = std::size_t{1} << 20;
  const std::size_t outputs = model.outputs();
  const Predictor predictor(model, model.positions_for(data.features));
  const std::size_t block = std::min(divide_up(kMarginsAtOnce, outputs), data.matrix.rows);
  LackingShapes shapes(model, data);
  Buffer<double> margins(block * outputs);
  Buffer<double> null_margins(block);
  for (std::size_t first = 0; first < data.matrix.rows; first += block) {
    const Blocks part = data.matrix.slice(first, std::min(block, data.matrix.rows - first));
    predictor.margins(part, margins);
    predictor.null_margins(part, null_margins);
    for (std::size_t at = 0, row = first; at < part.rows; ++at, ++row) {
      if (!flags.empty() && flags[row] == 0) continue;
      double* own = &margins[at * outputs];
      for (std::size_t k = 0; k < outputs; ++k) own[k] += data.offset(row);
      shapes.add_to(row, own);
      visit(row, own, null_margins[at] + data.offset(row));
    }
  }
  data.check_source();
}

ValidationSet::ValidationSet(const Dataset& data, const Model& shape, std::span<const std::uint8_t> flags)
    : data_(data), flags_(flags) {
  const LabelSet& labels = data.label_set;
  if (data.matrix.rows == 0) throw InputError(data.name + ":1:1: there are no rows. Check that the file is complete.");
  if (!data.weights.empty() && std::ranges::max(data.weights) == 0)
    throw InputError(data.name + ": every row has weight zero. Give some rows a positive weight.");
  if (shape.is_classifier() && labels.too_many && !traits_of(shape.loss).has_shares) {
    throw InputError(data.name + ": the labels are not classes. Use the training labels.");
  }
  TargetLookup lookup(shape);
  for (const Label& label : labels.distinct) {
    const auto number = labels.words ? std::nullopt : std::optional(label.value);
    const auto target = data.is_multilabel() ? static_cast<double>(lookup.find_or_add(label.spelling, number))
                                             : lookup.find(label.spelling, number);
    if (!target) lookup.refuse(label.spelling, label.place);
    if (shape.is_classifier()) target_of_class_.push_back(*target);
  }
  for (const double label : data.labels) {
    if (traits_of(shape.loss).accepts(label)) continue;
    const std::string& place = label < 0 ? labels.negative_place : (label == 0 ? labels.zero_place : data.name);
    lookup.refuse(fmt::format("{}", label), place.empty() ? data.name : place);
  }
}

Metrics ValidationSet::score(const Model& model, std::optional<double> exposure_power) const {
  const bool has_shares = traits_of(model.loss).has_shares;
  const auto target_of = [&](double label) {
    if (has_shares) return target_of_share(label);
    return model.is_classifier() ? target_of_class_[data_.label_set.index_of(label)] : label;
  };
  std::vector<std::size_t> labels;
  Scorer scorer(model);
  const bool has_gini = exposure_power && traits_of(model.loss).has_log_link;
  Lorenz lorenz;
  for_each_margin(model, data_, flags_, [&](std::size_t row, const double* margins, double null_margin) {
    const double weight = data_.weight(row) * (flags_.empty() ? 1 : flags_[row]);
    if (has_gini)
      lorenz.add(Experience::of_count(margins[0], data_.offset(row), data_.labels[row], weight, *exposure_power));
    if (!data_.is_multilabel()) return scorer.add(margins, target_of(data_.labels[row]), weight, null_margin);
    labels.clear();
    for (const double label : data_.labels_of(row)) labels.push_back(static_cast<std::size_t>(target_of(label)));
    scorer.add(margins, labels, weight);
  });
  Metrics metrics = scorer.finish(data_.name);
  if (has_gini) metrics.values.push_back({"gini", lorenz.gini()});
  return metrics;
}

}  // namespace sparsefit
