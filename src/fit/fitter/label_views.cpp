#include "fit/fitter/label_views.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"
#include "model/label_models.hpp"

namespace sparsefit {

LabelViews::LabelViews(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out)
    : data_(data), held_out_(held_out), plain_(data), binary_(data) {
  prepare_common(context, options);
  if (data.label_set.too_many || data.label_set.distinct.empty()) {
    throw InputError(data.name +
                     (data.label_set.too_many
                          ? fmt::format(": more than {}. Drop the rarest.", counted(kMostClasses, "distinct label"))
                          : ": no row has a label. Start rows with their labels, as in '3,17 5:1'."));
  }
  list_labels(options.rules.prior.get());
  for (const auto& entry : options.class_weights) {
    if (std::ranges::any_of(labels_, [&](const std::string& label) { return same_label(label, entry.first); }))
      continue;
    throw InputError(fmt::format("{}: no row has the label {} that ‹class_weight› names. Choose from {}.", data.name,
                                 quote(entry.first), listed(labels_)));
  }
  binary_.label_starts = {};
  binary_.label_set = {false, false, {{0, kAbsentAndPresent[0], data.name}, {1, kAbsentAndPresent[1], data.name}}};
  if (data.is_multilabel() || !options.weighs_classes()) return;
  // A class's weight stays with its rows, in every fit.
  const Targets& targets = common_->targets();
  weights_ = Buffer<double>::in(data.matrix.spill, data.matrix.rows);
  for (std::size_t row = 0; row < weights_.size(); ++row) weights_[row] = targets.weights[row] * targets.total_weight;
  binary_.weights = weights_;
}

void LabelViews::prepare_common(const Context& context, FitOptions options) {
  plain_.offsets = {};
  plain_.has_offsets = false;
  options.rules = {.factors = options.rules.factors, .standardized = options.rules.standardized};
  options.loss = Logistic();
  if (data_.is_multilabel()) {
    plain_.labels = zeros_ = Buffer<double>::zeros(data_.matrix.rows, data_.matrix.spill);
    plain_.label_starts = {};
    plain_.label_set = {};
    options.loss = Squared();
  }
  common_.emplace(context, plain_, options, held_out_.flags, held_out_.folds);
}

void LabelViews::list_labels(const Model* prior) {
  // Numbers go by value, and words by their bytes.
  std::map<std::pair<double, std::string>, std::pair<std::string, double>> sorted;
  const auto add = [&](const std::string& spelling, double value) {
    const auto number = parse_number(spelling);
    sorted.try_emplace({number.value_or(INFINITY), number ? "" : spelling}, spelling, value);
  };
  for (const Label& label : data_.label_set.distinct) add(label.spelling, label.value);
  for (std::size_t k = 0; prior != nullptr && k < prior->classes.size(); ++k) add(prior->classes[k], NAN);
  for (const auto& entry : sorted) {
    labels_.push_back(entry.second.first);
    values_.push_back(entry.second.second);
  }
}

std::unique_ptr<LabelView> LabelViews::view(std::size_t label, const FitOptions& options) const {
  auto made = std::make_unique<LabelView>(
      LabelView{Buffer<double>::in(data_.matrix.spill, data_.matrix.rows), binary_, options, {}});
  std::array<double, 2> has_weight{};
  for (std::size_t row = 0; row < data_.matrix.rows; ++row) {
    const std::size_t is_present = std::ranges::count(data_.labels_of(row), values_[label]) > 0 ? 1 : 0;
    made->labels[row] = static_cast<double>(is_present);
    if (common_->targets().weights[row] > 0) has_weight[is_present] = 1;
  }
  common_->context().cluster.maximise(has_weight);
  if (has_weight[0] != has_weight[1]) made->only_class = has_weight[1] > 0;
  made->data.labels = made->labels;

  FitOptions& own = made->options;
  own.balances_classes = own.balances_classes && data_.is_multilabel();
  own.class_weights.clear();
  for (const auto& [name, weight] : options.class_weights) {
    if (data_.is_multilabel() && same_label(name, labels_[label])) own.class_weights = {{kAbsentAndPresent[1], weight}};
  }
  const auto output = options.rules.prior ? find_class(*options.rules.prior, labels_[label]) : std::nullopt;
  own.rules.prior = output ? std::make_shared<Model>(model_of_label(*options.rules.prior, *output)) : nullptr;
  return made;
}

}  // namespace sparsefit
