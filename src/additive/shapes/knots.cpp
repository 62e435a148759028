#include "additive/shapes/knots.hpp"

#include <algorithm>
#include <cmath>

namespace sparsefit {
namespace {

constexpr std::size_t kMostSortedRows = 8192;
/// Wild values are among the outermost one in so many, and lie so many ranges of the others beyond them.
constexpr std::size_t kRowsPerWildValue = 200;
constexpr double kWildRanges = 5;
/// Knots are evenly spaced in a blend of the values and their ranks.
constexpr double kLengthShare = 0.3;
/// A wider range is left to the plain number, which is refused.
constexpr double kWidestRange = 1e150;

/// How far the values reach from `edge`, away from `other`, without a wild gap; and the wildest, if there is one.
std::pair<double, std::optional<double>> reach_of(std::vector<double> beyond, double edge, double other) {
  std::ranges::sort(beyond, {}, [&](double value) { return std::fabs(value - edge); });
  for (const double value : beyond) {
    if (edge != other && std::fabs(value - edge) > kWildRanges * std::fabs(edge - other)) return {edge, beyond.back()};
    edge = value;
  }
  return {edge, std::nullopt};
}

}  // namespace

ValueSpread::ValueSpread(std::span<const double> values, std::span<const double> weights) {
  const auto counts = [&](std::size_t row) { return weights[row] > 0 && !std::isnan(values[row]); };
  std::size_t known = 0;
  for (std::size_t row = 0; row < values.size(); ++row) known += counts(row) ? 1 : 0;
  const std::size_t stride = 1 + known / kMostSortedRows;
  std::vector<std::pair<double, double>> sample;
  for (std::size_t row = 0, seen = 0, next = 0; row < values.size(); ++row) {
    if (!counts(row) || seen++ != next) continue;
    sample.emplace_back(values[row], weights[row]);
    next = sample.size() * stride + (sample.size() * 0x9E3779B97F4A7C15U >> 40) % stride;  // no period biases it
  }
  if (sample.empty()) return;
  std::ranges::sort(sample, {}, [](const auto& entry) { return entry.first; });

  const std::size_t outer = std::min(1 + sample.size() / kRowsPerWildValue, sample.size() / 8);
  const double inner_low = sample[outer].first;
  const double inner_high = sample[sample.size() - 1 - outer].first;
  std::vector<double> below, above;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] < inner_low && counts(row)) below.push_back(values[row]);
    if (values[row] > inner_high && counts(row)) above.push_back(values[row]);
  }
  double low = 0, high = 0;
  std::tie(low, wild_low_) = reach_of(std::move(below), inner_low, inner_high);
  std::tie(high, wild_high_) = reach_of(std::move(above), inner_high, inner_low);
  if (!(wild_high_.value_or(high) - wild_low_.value_or(low) < kWidestRange)) return;

  sample.emplace_back(high, 0);
  values_ = {low};
  ranks_ = {0};
  double total = 0;
  for (const auto& [raw, weight] : sample) {
    if (const double value = std::clamp(raw, low, high); value != values_.back()) {
      values_.push_back(value);
      ranks_.push_back(total);
    }
    ranks_.back() += weight / 2;
    total += weight;
  }
  for (double& rank : ranks_) rank /= total;
}

std::vector<double> ValueSpread::knots(std::size_t pieces) const {
  if (values_.size() <= pieces + 1) return values_;
  const auto way = [&](std::size_t at) {
    return static_cast<double>(pieces) * ((1 - kLengthShare) * ranks_[at] +
                                          kLengthShare * (values_[at] - values_[0]) / (values_.back() - values_[0]));
  };
  std::vector<double> chosen{values_[0]};
  double last = way(0);
  for (std::size_t at = 1; at + 1 < values_.size(); ++at) {
    // A long gap or a mass of equal values gets a knot on either side.
    if (way(at) - last < 1 && way(at + 1) - way(at) < 1) continue;
    chosen.push_back(values_[at]);
    last = way(at);
  }
  chosen.push_back(values_.back());
  return chosen;
}

std::vector<double> ValueSpread::extended_knots(std::size_t pieces) const {
  std::vector<double> all = knots(pieces);
  const double range = all.back() - all[0];
  all.push_back(wild_high_.value_or(std::max(all.back() + range, std::nextafter(all.back(), INFINITY))));
  all.insert(all.begin(), wild_low_.value_or(std::min(all[0] - range, std::nextafter(all[0], -INFINITY))));
  return all;
}

}  // namespace sparsefit
