#include <fmt/format.h>

#include "analysis/scoring/ranking.hpp"
#include "cli/reports/evaluation/evaluation_views.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostClassesDrawn = 12;
/// A curve skips the points that are nearer than this to its last.
constexpr double kLeastStep = 0.003;
constexpr double kCalibrationBins = 10;
constexpr int kThresholdRows = 10;

void extend(Series& curve, double x, double y, double x_unit = 1) {
  const bool is_near =
      curve.points.size() > 1 &&
      std::fabs(curve.points.end()[-2].x - x) / x_unit + std::fabs(curve.points.end()[-2].y - y) < kLeastStep;
  if (is_near) curve.points.pop_back();
  curve.points.push_back({x, y});
}

/// Bins of about equal weight, each with its mean probability and its share of positives.
Series calibration(Ranking& ranking, const std::string& name) {
  Series curve{name, {}};
  double seen = 0;
  double seen_before_bin = 0;
  double positives_before_bin = 0;
  double expected = 0;
  ranking.for_each_cut([&](const Cut& cut) {
    const double before = std::exchange(seen, cut.true_positives + cut.false_positives);
    expected += cut.score * (seen - before);
    if (std::floor(seen * kCalibrationBins + 1e-9) == std::floor(seen_before_bin * kCalibrationBins + 1e-9)) return;
    const double weight = seen - std::exchange(seen_before_bin, seen);
    curve.points.push_back({std::exchange(expected, 0) / weight,
                            (cut.true_positives - std::exchange(positives_before_bin, cut.true_positives)) / weight});
  });
  return curve;
}

class ClassViews final : public EvaluationViews {
 public:
  explicit ClassViews(const Model& model)
      : model_(model),
        has_chances_(traits_of(model.loss).gives_probabilities),
        rankings_(std::min(model.outputs(), kMostClassesDrawn)) {}

  void add(const ScoredRow& row) override {
    scores_.assign(row.margins.begin(), row.margins.end());
    if (has_chances_) model_.predict_in_place(scores_);
    for (std::size_t k = 0; k < rankings_.size(); ++k) {
      const double share = model_.has_two_classes()                                      ? (row.targets[0] + 1) / 2
                           : std::ranges::count(row.targets, static_cast<double>(k)) > 0 ? 1
                                                                                         : 0;
      if (share > 0) rankings_[k].add(scores_[k], true, share * row.weight);
      if (share < 1) rankings_[k].add(scores_[k], false, (1 - share) * row.weight);
    }
  }

  void draw(std::vector<Chart>& charts, std::vector<Table>& tables) override {
    Chart roc{"ROC", {"false positive rate"}, {"true positive rate"}, {}, {}, {{0, 0}, {1, 1}}};
    Chart precision{"Precision and recall", {"recall"}, {"precision"}};
    Chart calibrated{
        "Calibration", {"mean predicted probability, by tenths of the rows"}, {"share that is positive"}, {}, {},
        roc.guide};
    for (std::size_t k = 0; k < rankings_.size(); ++k) {
      const RankingScores scores = rankings_[k].scores();
      if (!scores.auc) continue;
      const std::string& name = model_.classes[model_.has_two_classes() ? model_.positive_class : k];
      roc.series.push_back({fmt::format("{}: AUC {:.3f}", name, *scores.auc), {{0, 0}}});
      precision.series.push_back({fmt::format("{}: average precision {:.3f}", name, *scores.average_precision), {}});
      rankings_[k].for_each_cut([&](const Cut& cut) {
        extend(roc.series.back(), cut.fallout(), cut.recall());
        extend(precision.series.back(), cut.recall(), cut.precision());
        if (model_.has_two_classes()) precision.guide = {{0, cut.positives}, {1, cut.positives}};
      });
      calibrated.series.push_back(calibration(rankings_[k], name));
    }
    if (roc.series.empty()) return;
    charts.insert(charts.end(), {roc, precision});
    if (has_chances_) charts.push_back(calibrated);
    if (model_.has_two_classes()) draw_thresholds(charts, tables);
  }

 private:
  void draw_thresholds(std::vector<Chart>& charts, std::vector<Table>& tables) {
    const std::string axis = has_chances_ ? "threshold" : "margin";
    Chart chart{"Thresholds",
                {axis},
                {"score"},
                {{"precision", {}}, {"recall", {}}, {"F1", {}}},
                {{rankings_[0].scores().best_cut->score, "best F1"}}};
    Table table{{axis, "predicted positive", "precision", "recall", "false positive rate", "F1"}};
    // Probabilities from 0.9 down to 0.1, or margins from 2 down to −2.
    const auto level_of = [&](int step) {
      return has_chances_ ? step / double{kThresholdRows} : (2 * step - kThresholdRows) / 4.0;
    };
    const auto text = [](double number) { return fmt::format("{:.3f}", number); };
    int step = kThresholdRows - 1;
    rankings_[0].for_each_cut([&](const Cut& cut) {
      const std::array values{cut.precision(), cut.recall(), cut.f1()};
      for (std::size_t at = 0; at < values.size(); ++at)
        extend(chart.series[at], cut.score, values[at], has_chances_ ? 1 : 4);
      for (; step > 0 && level_of(step) >= cut.next_score; --step) {
        if (level_of(step) >= cut.score) continue;
        table.push_back({format_value(level_of(step)), text(cut.true_positives + cut.false_positives), text(values[0]),
                         text(values[1]), text(cut.fallout()), text(values[2])});
      }
    });
    charts.push_back(chart);
    tables.push_back(table);
  }

  const Model& model_;
  bool has_chances_;
  std::vector<Ranking> rankings_;
  std::vector<double> scores_;
};

}  // namespace

std::unique_ptr<EvaluationViews> make_class_views(const Model& model) { return std::make_unique<ClassViews>(model); }

}  // namespace sparsefit
