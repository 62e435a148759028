#include "api/labels/loss_choice.hpp"

#include <fmt/format.h>

#include <cmath>

#include "api/labels/quantity_signs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "io/table/column_names.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {
namespace {

bool has_decimals(Cluster& cluster, const Dataset& data) {
  return cluster.any(std::ranges::any_of(data.labels, [](double label) { return label != std::floor(label); }));
}

/// `flag` settles it for a table's target, and `loss` for any data.
std::string either_flag(const Encoding* encoding, std::string_view loss, std::string_view flag) {
  return fmt::format("‹loss› {}", loss) +
         (encoding == nullptr ? "" : fmt::format(" (or {} {})", flag, quote(encoding->duties[kTarget])));
}

void refuse_shares(Cluster& cluster, const Dataset& data, const Encoding* encoding) {
  const LabelSet& labels = data.label_set;
  if (labels.words || labels.distinct.size() <= 2 || labels.distinct.front().value < 0 ||
      labels.distinct.back().value > 1)
    return;
  if (!has_decimals(cluster, data)) return;
  throw InputError(fmt::format(
      "{}: the {}, from {} to {}, look like shares, but would each become a class. Weigh each row by its trials, with "
      "{}; or pass ‹loss› squared; or, if they are classes, {}.",
      data.name, counted(labels.distinct.size(), "distinct label"), labels.distinct.front().spelling,
      labels.distinct.back().spelling, encoding == nullptr ? "‹weighted› or ‹row_weights›" : "‹weight_column›",
      encoding == nullptr ? "‹multiclass› softmax or ovr" : "‹categorical› " + quote(encoding->duties[kTarget])));
}

void refuse_quantity(Cluster& cluster, const Dataset& data, const Encoding* encoding, Multiclass multiclass) {
  const LabelSet& labels = data.label_set;
  if (!labels.too_many && data.has_offsets && multiclass == Multiclass::automatic) {
    throw InputError(data.name +
                     ": the labels are whole numbers with offsets. Pass ‹loss› poisson for counts, ‹loss› squared for "
                     "another quantity, or ‹multiclass› ovr for classes.");
  }
  if (labels.too_many) {
    throw InputError(fmt::format(
        "{}: more than {}: they look like a regression target. Pass ‹loss› squared, or ‹loss› poisson for counts.",
        data.name, counted(kMostClasses, "distinct label")));
  }
  if (!looks_like_a_quantity(cluster, data)) return;
  throw InputError(
      fmt::format("{}: the {}, from {} to {}, look like a regression target, but may be classes. Pass {} for a "
                  "quantity, ‹loss› poisson for counts, or {} for classes.",
                  data.name, counted(labels.distinct.size(), "distinct label"), labels.distinct.front().spelling,
                  labels.distinct.back().spelling, either_flag(encoding, "squared", "‹numeric›"),
                  either_flag(encoding, "logistic", "‹categorical›")));
}

bool lists_target(const std::vector<std::string>& names, const Encoding* encoding) {
  return encoding != nullptr && lists_column(names, encoding->duties[kTarget]);
}

}  // namespace

LossChoice choose_loss(const Context& context, const TrainingData& data, const TableOptions& table,
                       Multiclass multiclass) {
  const Encoding* encoding = data.encoding.get();
  const LabelSet& labels = data.train.label_set;
  const bool is_numeric = lists_target(table.numeric, encoding);
  if (labels.are_shares) return {Logistic(), "the target counts successes out of trials"};
  if (data.train.is_multilabel()) return {Logistic(), "the rows have lists of labels"};
  if (lists_target(table.categorical, encoding)) return {Logistic(), "‹categorical› names the target"};
  if (labels.words) return {Logistic(), "the labels are words"};
  const bool has_exposure = encoding != nullptr && !encoding->duties[kExposure].empty();
  // Rare events have counts of only 0 and 1, but none is negative.
  const bool may_count = has_exposure && !labels.distinct.empty() && labels.distinct.front().value >= 0;
  if (!labels.too_many && labels.distinct.size() <= 2 && !is_numeric && !may_count)
    return {Logistic(), "the labels have at most two values"};
  if (has_exposure) return {Poisson(), "the rows have an exposure"};
  if (is_numeric) return {Squared(), "‹numeric› names the target"};
  if (encoding != nullptr && !encoding->duty_formats[kTarget].unit.empty())
    return {Squared(), "the labels have a unit"};
  if (has_decimals(context.cluster, data.train)) return {Squared(), "the labels have decimals"};
  refuse_quantity(context.cluster, data.train, encoding, multiclass);
  return {Logistic(), "the labels are whole numbers; for a quantity, pass ‹loss› squared or ‹loss› poisson"};
}

void check_loss(const Context& context, const TrainingData& data, const TableOptions& table,
                const FitOptions& options) {
  const LossTraits loss = traits_of(options.loss);
  if (lists_target(table.categorical, data.encoding.get())) {
    if (loss.is_classifier()) return;
    throw UsageError(fmt::format("‹categorical› gives the target classes, but the loss is {}. Keep one.", loss.name));
  }
  if (loss.is_classifier() && options.multiclass == Multiclass::automatic && !data.train.is_multilabel() &&
      !data.rules.prior)
    refuse_shares(context.cluster, data.train, data.encoding.get());
}

std::string describe_loss(const Loss& loss, const Dataset& data) {
  const LossTraits traits = traits_of(loss);
  const std::size_t classes = data.label_set.distinct.size();
  if (traits.parameter == "theta") return fmt::format("{}, with θ = {:.6g}", traits.name, traits.parameter_value);
  if (traits.is_classifier() && data.label_set.are_shares) return fmt::format("{}, for shares", traits.name);
  if (!traits.is_classifier()) return std::string(traits.name);
  if (data.is_multilabel()) return fmt::format("{}, for each of {}", traits.name, counted(classes, "label"));
  return fmt::format("{}, for {}", traits.name, counted(classes, "class"));
}

}  // namespace sparsefit
