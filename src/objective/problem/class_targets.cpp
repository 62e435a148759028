#include "objective/problem/class_targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/compensated.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "linalg/vector_kernels.hpp"
#include "objective/problem/limits.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

std::size_t find_class(const Dataset& data, const Targets& targets, const std::string& label, const char* flag) {
  const auto& classes = targets.classes;
  const auto found = std::ranges::find_if(classes, [&](const std::string& known) { return same_label(known, label); });
  if (found != classes.end()) return static_cast<std::size_t>(found - classes.begin());
  throw InputError(fmt::format("{}: no row has the label {} that {} names. Choose from {}.", data.name, quote(label),
                               flag, listed(classes)));
}

/// Applies the class weights to `targets.weights`, and returns each class's total.
std::vector<double> weigh_classes(Cluster& cluster, const Dataset& data, const FitOptions& options, Targets& targets) {
  const std::size_t count = targets.classes.size();
  const bool are_shares = data.label_set.are_shares;
  std::vector<CompensatedSum> sums(count);
  for (std::size_t row = 0; row < targets.values.size(); ++row) {
    const double value = targets.values[row];
    if (are_shares) sums[0].add(targets.weights[row] * (1 - value));
    sums[are_shares ? 1 : static_cast<std::size_t>(value)].add(targets.weights[row] * (are_shares ? value : 1));
  }
  std::vector<double> totals(count);
  std::ranges::transform(sums, totals.begin(), &CompensatedSum::value);
  cluster.sum(totals);

  std::vector<double> factors(count, 1);
  if (options.balances_classes) {
    const auto present = std::ranges::count_if(totals, [](double total) { return total > 0; });
    const double share = linalg::sum(totals) / static_cast<double>(present);
    for (std::size_t k = 0; k < count; ++k) factors[k] = totals[k] > 0 ? share / totals[k] : 0;
  } else {
    for (const auto& [label, weight] : options.class_weights) {
      factors[find_class(data, targets, label, "‹class_weight›")] = weight;
    }
  }
  for (std::size_t k = 0; k < count; ++k) {
    totals[k] *= factors[k];
    if (totals[k] == 0) targets.absent_classes.push_back(k);
  }
  if (options.weighs_classes()) {
    parallel_elements(targets.values.size(), [&](std::size_t row) {
      double& value = targets.values[row];
      const double factor =
          are_shares ? (1 - value) * factors[0] + value * factors[1] : factors[static_cast<std::size_t>(value)];
      targets.weights[row] *= factor;
      if (are_shares && factor > 0) value = value * factors[1] / factor;
    });
  }
  return totals;
}

void describe_null_classifier(const std::vector<double>& totals, bool intercept, Targets& targets) {
  const auto count = static_cast<double>(totals.size());
  std::vector<double> logs;
  targets.null_value = targets.null_curvature = 0;
  const auto largest = std::ranges::max_element(totals);
  const double others = std::accumulate(totals.begin(), largest, 0.0) + std::accumulate(largest + 1, totals.end(), 0.0);
  for (auto total = totals.begin(); total != totals.end(); ++total) {
    const double own = *total > 0 ? *total / targets.total_weight : std::exp(-kCertainMargin);
    const double share = intercept ? own : 1 / count;
    const bool is_largest = intercept && total == largest;
    const double rest = is_largest ? others / targets.total_weight : 1 - share;
    logs.push_back(is_largest ? std::log1p(-rest) : std::log(share));
    targets.null_value -= share * logs.back();
    targets.null_curvature += share * rest / count;
  }
  if (targets.outputs == 1) {
    targets.null_intercepts = {logs[targets.positive_class] - logs[1 - targets.positive_class]};
    return;
  }
  const double mean = linalg::sum(logs) / count;
  for (const double log : logs) targets.null_intercepts.push_back(intercept ? log - mean : 0);
}

void check_classes(const Dataset& data) {
  const LabelSet& labels = data.label_set;
  if (labels.too_many) {
    throw InputError(fmt::format("{}: more than {}: they look like a regression target. Pass ‹loss› squared.",
                                 data.name, counted(kMostClasses, "distinct label")));
  }
  for (const Label& label : labels.distinct) {
    if (std::fabs(label.value) < kLargestExactInteger || label.spelling.find_first_of("eE") != std::string::npos)
      continue;
    throw InputError(
        fmt::format("{}:1: {}: labels this long are rounded as numbers, so classes could merge. Put a "
                    "letter before each label.",
                    label.place, quote(label.spelling)));
  }
  if (labels.distinct.size() == 1) {
    throw InputError(fmt::format(
        "{}:1: {}: every row has this label, so there is only one class. Add rows of another "
        "class{}.",
        labels.distinct[0].place, quote(labels.distinct[0].spelling), labels.words ? "" : ", or pass ‹loss› squared"));
  }
}

void adopt_shares(const Dataset& data, Targets& targets) {
  if (!traits_of(targets.loss).gives_probabilities || targets.outputs > 1 || targets.positive_class == 0)
    throw UsageError(data.name + ": shares and trials need ‹loss› logistic, and no other ‹positive_class› than 1.");
  auto of_shares = Logistic();
  of_shares.has_shares = true;
  targets.loss = targets.users_loss = of_shares;
  std::ranges::copy(data.labels, targets.values.begin());
}

}  // namespace

void normalise_weights(Cluster& cluster, const Dataset& data, Targets& targets) {
  const double total = targets.total_weight = cluster.total(linalg::sum(targets.weights));
  if (total == 0) throw InputError(data.name + ": every row has weight zero. Give some rows a positive weight.");
  if (!(total >= kTinyValue && total <= kHugeValue)) {
    throw InputError(data.name + ": the row weights sum to more than 1e150 or less than 1e-150. Rescale them.");
  }
  parallel_elements(targets.weights.size(), [&](std::size_t row) { targets.weights[row] /= total; });
}

void prepare_classes(Cluster& cluster, const Dataset& data, const FitOptions& options, Targets& targets) {
  check_classes(data);
  for (const Label& label : data.label_set.distinct) targets.classes.push_back(label.spelling);
  const std::size_t count = targets.classes.size();
  const std::string_view name = traits_of(options.loss).name;
  // Softmax stays softmax when all but two of its classes have been left out.
  const bool is_softmax = count > 2 || traits_of(options.loss).labels == Labels::many_classes;
  const std::optional<Loss> suited = is_softmax && count == 2 ? options.loss : loss_named(name, count);
  if (!suited)
    throw InputError(fmt::format("{}: the {} loss cannot take {} in one fit. Use ‹multiclass› ovr.", data.name, name,
                                 counted(count, "class")));
  if (suited->index() != targets.loss.index()) targets.loss = targets.users_loss = *suited;
  targets.outputs = is_softmax ? count : 1;
  if (!options.positive_class.empty()) {
    if (count > 2) {
      throw InputError(
          fmt::format("{}: ‹positive_class› needs two classes, but there are {}. Leave it out, or relabel "
                      "the rows.",
                      data.name, count));
    }
    targets.positive_class = find_class(data, targets, options.positive_class, "‹positive_class›");
  }
  parallel_elements(targets.values.size(), [&](std::size_t row) {
    targets.values[row] = static_cast<double>(data.label_set.index_of(data.labels[row]));
  });
  if (data.label_set.are_shares) adopt_shares(data, targets);
  const std::vector<double> totals = weigh_classes(cluster, data, options, targets);
  normalise_weights(cluster, data, targets);
  if (!is_softmax) {
    const auto positive = static_cast<double>(targets.positive_class);
    for (double& value : targets.values) value = 1 - 2 * std::fabs(value - positive);
  }
  describe_null_classifier(totals, options.intercept, targets);
}

void require_two_classes(const Dataset& data, const Targets& targets) {
  if (targets.absent_classes.size() + 1 < targets.classes.size()) return;
  throw InputError(fmt::format("{}: the class {} has no weight, which leaves only one class. Give it some.", data.name,
                               quote(targets.classes[targets.absent_classes[0]])));
}

}  // namespace sparsefit
