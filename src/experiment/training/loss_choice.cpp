#include "experiment/training/loss_choice.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/training/option_effects.hpp"
#include "experiment/training/quantity_signs.hpp"

namespace sparsefit {
namespace {

bool has_decimals(Cluster& cluster, const Dataset& data) {
  return cluster.any(std::ranges::any_of(data.labels, [](double label) { return label != std::floor(label); }));
}

/// `flag` settles it for a table's target, and `loss` for any data.
std::string either_flag(const Encoding* encoding, std::string_view loss, std::string_view flag) {
  return fmt::format("--loss {}", loss) +
         (encoding == nullptr ? "" : fmt::format(" (or {} {})", flag, quote(encoding->duties[kTarget])));
}

void refuse_shares(Cluster& cluster, const Dataset& data, const Encoding* encoding) {
  const LabelSet& labels = data.label_set;
  if (labels.words || labels.distinct.size() <= 2 || labels.distinct.front().value < 0 ||
      labels.distinct.back().value > 1)
    return;
  if (!has_decimals(cluster, data)) return;
  throw InputError(fmt::format(
      "{}: the {}, from {} to {}, look like shares, but would each become a class. Write each row twice, with the "
      "labels 1 "
      "and 0 and the shares as weights; or pass --loss squared; or, if they are classes, {}.",
      data.name, counted(labels.distinct.size(), "distinct label"), labels.distinct.front().spelling,
      labels.distinct.back().spelling,
      encoding == nullptr ? "--multiclass softmax or ovr" : "--categorical " + quote(encoding->duties[kTarget])));
}

void refuse_quantity(Cluster& cluster, const Dataset& data, const Encoding* encoding, const Settings& settings) {
  const LabelSet& labels = data.label_set;
  if (!labels.too_many && data.has_offsets && settings.multiclass == "auto") {
    throw InputError(data.name +
                     ": the labels are whole numbers with offsets. Pass --loss poisson for counts, --loss squared for "
                     "another quantity, or --multiclass ovr for classes.");
  }
  if (labels.too_many) {
    throw InputError(fmt::format(
        "{}: more than {}: they look like a regression target. Pass --loss squared, or --loss poisson for counts.",
        data.name, counted(kMostClasses, "distinct label")));
  }
  if (!looks_like_a_quantity(cluster, data)) return;
  throw InputError(
      fmt::format("{}: the {}, from {} to {}, look like a regression target, but may be classes. Pass {} for a "
                  "quantity, --loss poisson for counts, or {} for classes.",
                  data.name, counted(labels.distinct.size(), "distinct label"), labels.distinct.front().spelling,
                  labels.distinct.back().spelling, either_flag(encoding, "squared", "--numeric"),
                  either_flag(encoding, "logistic", "--categorical")));
}

}  // namespace

void choose_loss(Cluster& cluster, const Dataset& data, const Encoding* encoding, Settings& settings) {
  const bool is_categorical = encoding != nullptr && lists_column(settings.categorical, encoding->duties[kTarget]);
  const bool is_numeric = encoding != nullptr && lists_column(settings.numeric, encoding->duties[kTarget]);
  const bool has_exposure = encoding != nullptr && !encoding->duties[kExposure].empty();
  if (settings.loss != "auto") {
    if (is_categorical && settings.is_regression())
      throw UsageError(
          fmt::format("--categorical gives the target classes, but the loss is {}. Keep one.", settings.loss));
    if (!settings.is_regression() && !is_categorical && settings.multiclass == "auto" && !data.is_multilabel() &&
        settings.prior.empty())
      refuse_shares(cluster, data, encoding);
    return;
  }
  const LabelSet& labels = data.label_set;
  const bool is_few = !labels.too_many && labels.distinct.size() <= 2;
  std::tie(settings.loss, settings.loss_reason) = [&]() -> std::pair<const char*, const char*> {
    if (data.is_multilabel()) return {"logistic", "the rows have lists of labels"};
    if (is_categorical) return {"logistic", "--categorical names the target"};
    if (labels.words) return {"logistic", "the labels are words"};
    if (is_few && !is_numeric) return {"logistic", "the labels have at most two values"};
    if (has_exposure) return {"poisson", "the rows have an exposure"};
    if (is_numeric) return {"squared", "--numeric names the target"};
    if (encoding != nullptr && !encoding->duty_formats[kTarget].unit.empty())
      return {"squared", "the labels have a unit"};
    if (has_decimals(cluster, data)) return {"squared", "the labels have decimals"};
    refuse_quantity(cluster, data, encoding, settings);
    return {"logistic", "the labels are whole numbers; for a quantity, pass --loss squared or --loss poisson"};
  }();
}

std::string describe_loss(const Settings& settings, const Dataset& data) {
  const std::size_t classes = data.label_set.distinct.size();
  if (settings.is_regression()) return settings.loss;
  if (data.is_multilabel()) return fmt::format("{}, for each of {}", settings.loss, counted(classes, "label"));
  return fmt::format("{}, for {}", settings.loss, counted(classes, "class"));
}

}  // namespace sparsefit
