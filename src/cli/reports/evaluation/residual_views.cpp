#include <fmt/format.h>

#include <cmath>

#include "cli/reports/evaluation/evaluation_views.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostDots = 1500;
constexpr std::size_t kMeanBins = 10;
constexpr std::size_t kHistogramBins = 30;
/// The histogram leaves out one row in so many at each end.
constexpr std::size_t kRowsPerOutlier = 200;

class ResidualViews final : public EvaluationViews {
 public:
  explicit ResidualViews(const Model& model) : model_(model), is_of_deviance_(traits_of(model.loss).degree == 0) {}

  void add(const ScoredRow& row) override {
    double prediction = row.margins[0];
    model_.predict_in_place({&prediction, 1});
    const double label = model_.is_classifier() ? (row.targets[0] + 1) / 2 : row.targets[0];
    double residual = label - prediction;
    if (is_of_deviance_)
      residual =
          std::copysign(std::sqrt(row.weight * unit_deviance(model_.loss, row.margins[0], row.targets[0])), residual);
    rows_.push_back({prediction, label, residual, row.weight});
    total_ += count_of(rows_.end()[-1]);
  }

  void draw(std::vector<Chart>& charts, std::vector<Table>& /*tables*/) override {
    std::ranges::sort(rows_, {}, &Row::prediction);
    charts.push_back(scatter());
    if (!model_.is_classifier()) charts.push_back(means());
    std::ranges::sort(rows_, {}, &Row::residual);
    charts.push_back(histogram());
  }

 private:
  struct Row {
    double prediction, label, residual, weight;
  };

  /// A deviance residual has its row's weight in it already.
  [[nodiscard]] double count_of(const Row& row) const { return is_of_deviance_ ? 1 : row.weight; }
  [[nodiscard]] Axis residual_axis() const { return {is_of_deviance_ ? "deviance residual" : "label − prediction"}; }

  [[nodiscard]] Chart scatter() const {
    const std::size_t stride = (rows_.size() + kMostDots - 1) / kMostDots;
    Series dots{stride == 1 ? "every row" : fmt::format("one row in {}", stride), {}, true};
    for (std::size_t at = 0; at < rows_.size(); at += stride)
      dots.points.push_back({rows_[at].prediction, rows_[at].residual});
    return {"Residuals",
            {"prediction"},
            residual_axis(),
            {dots},
            {},
            {{dots.points.front().x, 0}, {dots.points.back().x, 0}}};
  }

  [[nodiscard]] Chart means() const {
    Series curve{"tenths of the rows, by prediction", {}};
    Row sum{};
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const auto [prediction, label, residual, weight] = rows_[at];
      sum = {sum.prediction + weight * prediction, sum.label + weight * label, 0, sum.weight + weight};
      if ((at + 1) * kMeanBins / rows_.size() == at * kMeanBins / rows_.size()) continue;
      curve.points.push_back({sum.prediction / sum.weight, sum.label / sum.weight});
      sum = {};
    }
    const double low = curve.points.front().x;
    const double high = curve.points.back().x;
    return {"Calibration", {"mean prediction"}, {"mean label"}, {curve}, {}, {{low, low}, {high, high}}};
  }

  [[nodiscard]] Chart histogram() const {
    const std::size_t outliers = rows_.size() / kRowsPerOutlier;
    const auto middle = std::span(rows_).subspan(outliers, rows_.size() - 2 * outliers);
    const double low = middle.front().residual;
    const double width = (middle.back().residual - low) / kHistogramBins;
    std::array<double, kHistogramBins> shares{};
    for (const Row& row : middle)
      shares[width > 0 ? std::min(static_cast<std::size_t>((row.residual - low) / width), kHistogramBins - 1) : 0] +=
          count_of(row) / total_;
    Series steps{outliers > 0 ? "the middle 99% of the rows" : "every row", {{low, 0}}};
    for (std::size_t bin = 0; bin < kHistogramBins; ++bin) {
      for (const std::size_t edge : {bin, bin + 1})
        steps.points.push_back({low + static_cast<double>(edge) * width, shares[bin]});
    }
    steps.points.push_back({middle.back().residual, 0});
    return {"Distribution of the residuals", residual_axis(), {"share of the rows"}, {steps}};
  }

  const Model& model_;
  bool is_of_deviance_;
  Buffer<Row> rows_;
  double total_ = 0;
};

}  // namespace

std::unique_ptr<EvaluationViews> make_residual_views(const Model& model) {
  return std::make_unique<ResidualViews>(model);
}

}  // namespace sparsefit
