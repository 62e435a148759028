#include <fmt/format.h>

#include "cli/reports/evaluation/evaluation_views.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kLiftParts = 10;
constexpr std::size_t kLorenzParts = 200;

class LiftViews final : public EvaluationViews {
 public:
  explicit LiftViews(const Model& model) : unit_(model.has_offsets ? "exposure" : "weight") {}

  void add(const ScoredRow& row) override {
    lorenz_.add(row.experience);
    total_.add(row.experience);
  }

  void draw(std::vector<Chart>& charts, std::vector<Table>& tables) override {
    const std::optional<double> gini = lorenz_.gini();
    if (!gini) return;
    const std::string share = fmt::format("share of the {}, from the lowest expected rate", unit_);
    Chart lift{"Lift", {share}, {fmt::format("target per {}", unit_)}, {{"actual", {}}, {"expected", {}}}};
    Table table{{"expected rate", unit_, "actual", "expected", "actual / expected"}};
    double before = 0;
    for (const auto& [exposure, actual, expected] : lorenz_.parts(kLiftParts)) {
      const double middle = (before + exposure / 2) / total_.exposure;
      before += exposure;
      lift.series[0].points.push_back({middle, actual / exposure});
      lift.series[1].points.push_back({middle, expected / exposure});
      table.push_back({format_value(expected / exposure), format_value(exposure), format_value(actual),
                       format_value(expected), fmt::format("{:.3f}", actual / expected)});
    }
    lift.guide = {{0, total_.actual / total_.exposure}, {1, total_.actual / total_.exposure}};
    Series curve{fmt::format("Gini {:.3f}", *gini), {{0, 0}}};
    Experience sum;
    for (const Experience& part : lorenz_.parts(kLorenzParts)) {
      sum.add(part);
      curve.points.push_back({sum.exposure / total_.exposure, sum.actual / total_.actual});
    }
    charts.push_back(lift);
    charts.push_back({"Lorenz curve", {share}, {"share of the target"}, {curve}, {}, {{0, 0}, {1, 1}}});
    tables.push_back(table);
  }

 private:
  std::string unit_;
  Lorenz lorenz_;
  Experience total_;
};

}  // namespace

std::unique_ptr<EvaluationViews> make_lift_views(const Model& model) { return std::make_unique<LiftViews>(model); }

}  // namespace sparsefit
