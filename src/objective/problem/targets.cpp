#include "objective/problem/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "design/products/products.hpp"
#include "linalg/vector_kernels.hpp"
#include "objective/problem/class_targets.hpp"
#include "objective/problem/label_spread.hpp"
#include "objective/problem/limits.hpp"
#include "objective/problem/null_intercept.hpp"

namespace sparsefit {
namespace {

/// Labels this many widths from zero are within a factor of 2 of their middle, so differences from it are exact.
constexpr double kBandDistance = 4;
/// A scale below 2 to this power would be subnormal.
constexpr int kLowestExponent = -1000;

/// Beyond this, the null model's means are cut off; see kLargestLogMean.
constexpr double kLargestNullValue = 1e110;
/// The curvature of the squared hinge. A hinge is taken to be no sharper.
constexpr double kSharpestHinge = 2;

void check_labels(const Dataset& data, const LossTraits& loss) {
  const LabelSet& labels = data.label_set;
  if (labels.words) {
    const Label& word = labels.distinct[0];
    throw InputError(fmt::format("{}:1: {}: the {} loss needs numbers as labels. Pass ‹loss› logistic for classes.",
                                 word.place, quote(word.spelling), loss.name));
  }
  const auto bad = std::ranges::find_if_not(data.labels, [&](double label) { return loss.accepts(label); });
  if (bad == data.labels.end()) return;
  const std::string& place = *bad < 0 ? labels.negative_place : labels.zero_place;
  const std::size_t row = data.first_row + static_cast<std::size_t>(bad - data.labels.begin());
  throw InputError(fmt::format("{}: the label is {}, but the {} loss needs {}. Correct it, or use ‹loss› {}.",
                               place.empty() ? fmt::format("{}, row {}", data.name, row + 1) : place + ":1", *bad,
                               loss.name, loss.label_range(), *bad < 0 ? "squared" : "tweedie"));
}

/// Fills the prior and the origins.
void gather_offsets(const Dataset& data, const FitOptions& options, Targets& targets) {
  const Model* prior = options.rules.prior.get();
  targets.has_offsets = data.has_offsets || prior != nullptr;
  if (!targets.has_offsets) return;
  if (data.has_offsets && targets.outputs > 1) {
    throw InputError(
        data.name +
        ": softmax ignores an offset that all classes share. Leave out ‹offsets›, or use ‹multiclass› ovr.");
  }
  targets.origins = Buffer<double>::zeros(data.matrix.rows * targets.outputs, data.matrix.spill);
  if (prior != nullptr) {
    targets.prior = prior->weights_for(data.features);
    const double sign = orientation(*prior, targets);
    for (double& weight : targets.prior) weight *= sign;
    const std::vector<double> no_intercepts(targets.outputs);
    multiply(data.matrix, {.table = targets.prior.data(),
                           .width = targets.outputs,
                           .out = targets.origins.data(),
                           .bias = no_intercepts.data(),
                           .compensated = targets.outputs == 1});
  }
  for (std::size_t i = 0; i < targets.origins.size(); ++i) {
    targets.origins[i] = -(targets.origins[i] + data.offset(i));
    if (std::fabs(targets.origins[i]) <= kHugeValue) continue;
    throw InputError(fmt::format("{}, row {}: the offset or the prior's margin is beyond ±1e150. Rescale it.",
                                 data.name, data.first_row + i / targets.outputs + 1));
  }
}

void rescale_labels(double lowest, double highest, bool intercept, Targets& targets) {
  // Within a narrow band far from zero, subtracting a member is exact.
  if (intercept && smaller(std::fabs(lowest), std::fabs(highest)) > kBandDistance * (highest - lowest))
    targets.shift = lowest + (highest - lowest) / 2;
  const double reach = larger(highest - targets.shift, targets.shift - lowest);
  if (reach > 0 && (reach > kOrdinaryScale || reach < 1 / kOrdinaryScale))
    targets.scale = std::ldexp(1.0, std::max(std::ilogb(reach), kLowestExponent));
  if (targets.shift == 0 && targets.scale == 1) return;
  for (std::size_t row = 0; row < targets.values.size(); ++row)
    targets.values[row] = targets.weights[row] > 0 ? (targets.values[row] - targets.shift) / targets.scale : 0;
}

void prepare_regression(Cluster& cluster, const Dataset& data, const FitOptions& options, Targets& targets) {
  const LossTraits loss = traits_of(targets.loss);
  const Buffer<double> folded = loss.degree > 0 ? std::move(targets.origins) : Buffer<double>();
  if (loss.degree > 0) targets.origins = {};
  double lowest = INFINITY;
  double highest = -lowest;
  for (std::size_t row = 0; row < data.labels.size(); ++row) {
    const double label = data.labels[row] + (folded.empty() ? 0 : folded[row]);
    targets.values[row] = targets.weights[row] > 0 ? label : 0;
    lowest = targets.weights[row] > 0 ? smaller(lowest, label) : lowest;
    highest = targets.weights[row] > 0 ? larger(highest, label) : highest;
  }
  lowest = -cluster.largest(-lowest);
  highest = cluster.largest(highest);
  if (larger(highest, -lowest) > kHugeValue) {
    throw InputError(data.name + ": a label is beyond ±1e150, so its square could overflow. Rescale the labels.");
  }
  if (loss.has_log_link && highest == 0 && options.intercept)
    throw InputError(data.name + ": every label is 0, so the best intercept is minus infinity. Add rows above 0.");
  if (loss.has_log_link && highest > 0 && (highest > kLargestLogLinkLabel || highest < 1 / kLargestLogLinkLabel)) {
    throw InputError(
        fmt::format("{}: the largest label is {}, outside the range 1e-100 to 1e100 of the {} loss. "
                    "Rescale the labels.",
                    data.name, highest, loss.name));
  }
  if (loss.degree == 0) return;
  rescale_labels(lowest, highest, options.intercept, targets);
  const bool scales_delta = options.scales_delta && loss.parameter == "delta";
  if (scales_delta || (loss.is_piecewise && options.penalty.is_scaled && !options.penalty.is_direct()))
    targets.spread = label_spread(cluster, targets.values, targets.weights) * targets.scale;
  if (loss.parameter != "delta") return;
  const double delta = loss.parameter_value * (scales_delta ? targets.spread : 1);
  targets.users_loss = Huber(delta);
  targets.loss = Huber(std::clamp(delta / targets.scale, kTinyValue, kHugeValue));
}

void describe_null_model(Cluster& cluster, const Dataset& data, bool intercept, Targets& targets) {
  const LossTraits loss = traits_of(targets.loss);
  const auto mean_of = [&](std::span<const double> values) {
    double own = 0;
    if (!values.empty()) linalg::column_sums(targets.weights, values, {&own, 1});
    return cluster.total(own);
  };
  double guess = 0;
  if (intercept) {
    const double mean = mean_of(targets.values);
    guess = (loss.has_log_link ? std::log(mean) : mean) + mean_of(targets.origins);
  }
  const RowFacts rows{targets.values.size(),  1,
                      targets.loss,           targets.values.data(),
                      targets.weights.data(), loss.is_quadratic ? targets.values.data() : targets.origins.data()};
  const InterceptSums best =
      intercept && !loss.is_quadratic ? fit_intercept(cluster, rows, guess) : sums_at_intercept(cluster, rows, guess);
  if (loss.has_log_link && !(best.value < kLargestNullValue)) {
    throw InputError(data.name +
                     ": the offsets or the prior make a mean overflow. An offset is the logarithm of an exposure.");
  }
  targets.null_intercepts = {best.intercept};
  targets.null_value = best.value;
  if (loss.is_quadratic) return;
  // For a piecewise loss, it is the curvature of a parabola with the same value and the same size of slopes.
  double curvature = loss.is_piecewise ? best.slope_square / (2 * best.value) : best.curvature;
  if (loss.is_classifier()) curvature = smaller(curvature, kSharpestHinge);
  targets.null_curvature = curvature > 0 && std::isfinite(curvature) ? larger(curvature, kTinyValue) : 1;
}

}  // namespace

double orientation(const Model& model, const Targets& targets) {
  return model.has_two_classes() && model.positive_class != targets.positive_class ? -1 : 1;
}

Targets make_targets(Cluster& cluster, const Dataset& data, const FitOptions& options,
                     std::span<const std::uint8_t> held_out) {
  const std::size_t rows = data.matrix.rows;
  if (data.total_rows == 0) throw InputError(data.name + ":1:1: there are no rows. Check that the file is complete.");
  Targets targets;
  targets.loss = targets.users_loss = options.loss;
  targets.values = Buffer<double>::in(data.matrix.spill, rows);
  targets.weights = Buffer<double>::in(data.matrix.spill, rows);
  for (std::size_t row = 0; row < rows; ++row) targets.weights[row] = data.weight(row);
  for (std::size_t row = 0; row < held_out.size(); ++row) targets.weights[row] *= held_out[row] == 0 ? 1 : 0;
  const LossTraits loss = traits_of(options.loss);
  if (loss.is_classifier()) {
    prepare_classes(cluster, data, options, targets);
    if (held_out.empty() && !options.takes_one_class) require_two_classes(data, targets);
  } else {
    check_labels(data, loss);
    normalise_weights(cluster, data, targets);
  }
  gather_offsets(data, options, targets);
  if (!loss.is_classifier()) prepare_regression(cluster, data, options, targets);
  const bool has_null_model = targets.absent_classes.empty() || !options.intercept;
  if (targets.outputs == 1 && has_null_model && (targets.has_offsets || !loss.gives_probabilities))
    describe_null_model(cluster, data, options.intercept, targets);
  return targets;
}

}  // namespace sparsefit
