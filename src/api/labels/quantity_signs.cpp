#include "api/labels/quantity_signs.hpp"

#include <cmath>

namespace sparsefit {
namespace {

/// Classes need several rows each, and more of them the more classes there are.
bool are_too_thinly_filled(std::size_t classes, std::uint64_t rows) {
  return (classes > 10 && 4 * classes > rows) || (classes > 100 && classes * classes > 4 * rows);
}

/// Many classes are numbered from about 0 or 1, with few gaps.
bool are_oddly_numbered(const LabelSet& labels) {
  const auto classes = static_cast<double>(labels.distinct.size());
  const double lowest = labels.distinct.front().value;
  return classes > 24 && (lowest < -1 || lowest > 2 || labels.distinct.back().value > 2 * classes);
}

/// The histogram is one hill but for noise, over a range whose steps are nearly all filled. Returns the steps that are
/// not, or nothing for any other shape.
std::optional<std::size_t> gaps_in_hill(const LabelSet& labels, const std::vector<double>& counts) {
  std::vector<double> steps;
  double climb = counts.front() + counts.back();  // all the histogram's ups and downs
  double noise = 0;
  for (std::size_t k = 1; k < counts.size(); ++k) {
    steps.push_back(labels.distinct[k].value - labels.distinct[k - 1].value);
    climb += std::fabs(counts[k] - counts[k - 1]);
    noise += std::sqrt(counts[k] + counts[k - 1]);
  }
  const auto gaps = steps.size() - static_cast<std::size_t>(std::ranges::count(steps, std::ranges::min(steps)));
  return 2 * gaps <= steps.size() && climb <= 2 * std::ranges::max(counts) + noise ? std::optional(gaps) : std::nullopt;
}

/// Whether the features' means move along a line with the labels' order. Of the variance between K classes, a line
/// takes 1 / (K − 1) if their order is arbitrary, and nearly all if they measure what the features predict.
bool features_follow_order(Cluster& cluster, const Dataset& data, const std::vector<double>& counts) {
  const std::size_t classes = counts.size();
  const std::size_t columns = std::min<std::size_t>(data.matrix.columns, 256);  // the most frequent
  std::vector<double> sums((classes + 1) * columns);  // per class and column; then the columns' squares
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    const std::size_t k = data.label_set.index_of(data.labels[row]);
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (column >= columns) return;
      sums[k * columns + column] += value;
      sums[classes * columns + column] += value * value;
    });
  }
  cluster.sum(sums);
  const auto rows = static_cast<double>(data.total_rows);
  double middle = 0;
  for (std::size_t k = 0; k < classes; ++k) middle += static_cast<double>(k) * counts[k] / rows;
  // Sums of squares in units of each column's variance, less what noise gives: 1 for a line, and K − 1 for the classes.
  double along_line = 0;
  double between_classes = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    double mean = 0;
    for (std::size_t k = 0; k < classes; ++k) mean += sums[k * columns + column] / rows;
    const double variance = sums[classes * columns + column] / rows - mean * mean;
    if (!(variance > 1e-10 * mean * mean)) continue;
    double product = 0;
    double spread = 0;
    for (std::size_t k = 0; k < classes; ++k) {
      const double excess = sums[k * columns + column] - counts[k] * mean;
      const double place = static_cast<double>(k) - middle;
      product += place * excess;
      spread += place * place * counts[k];
      between_classes += excess * excess / (counts[k] * variance) - (k > 0 ? 1 : 0);
    }
    along_line += product * product / (spread * variance) - 1;
  }
  return along_line > 10 + 5 * std::sqrt(2 * static_cast<double>(columns)) && 2 * along_line > between_classes;
}

}  // namespace

std::vector<double> rows_per_class(Cluster& cluster, const Dataset& data) {
  std::vector<double> counts(data.label_set.distinct.size());
  for (const double label : data.labels) ++counts[data.label_set.index_of(label)];
  cluster.sum(counts);
  return counts;
}

bool looks_like_a_quantity(Cluster& cluster, const Dataset& data) {
  constexpr std::size_t kMostPlainClasses = 12;  // such as digits, stars or months
  const LabelSet& labels = data.label_set;
  if (are_too_thinly_filled(labels.distinct.size(), data.total_rows) || are_oddly_numbered(labels)) return true;
  const std::vector<double> counts = rows_per_class(cluster, data);
  const std::optional<std::size_t> gaps = gaps_in_hill(labels, counts);
  const double peak = std::ranges::max(counts);
  if (counts.size() <= kMostPlainClasses) {
    const bool thins_out_from_zero =
        gaps && counts.size() >= 5 && labels.distinct[0].value == 0 && 20 * counts.back() <= peak;
    return thins_out_from_zero && features_follow_order(cluster, data, counts);
  }
  // Classes that are numbered by falling frequency have one thin tail too, but it has no gaps, and never rises.
  const bool is_ragged = gaps > 0U || (counts.back() <= 2 && !std::ranges::is_sorted(counts, std::greater()));
  const int tails = (5 * counts.front() <= peak ? 1 : 0) + (5 * counts.back() <= peak ? 1 : 0);
  return (gaps && tails >= (is_ragged ? 1 : 2)) || features_follow_order(cluster, data, counts);
}

}  // namespace sparsefit
