#include "analysis/lanes/lane_path.hpp"

#define SPARSEFIT_WIDE_KERNELS
#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/lanes/lane_path.cpp"
#include <hwy/foreach_target.h>

#include "analysis/lanes/lane_descent-inl.hpp"
#include "analysis/lanes/lane_gradients-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

class Path final : public LanePath {
 public:
  explicit Path(std::shared_ptr<const LaneDesign> design)
      : design_(std::move(design)),
        point_{std::vector<LaneWeights>(design_->outputs), LaneArray<Lanes>(design_->outputs * design_->rows)} {
    for (std::size_t k = 0; k < design_->outputs; ++k)
      point_.outputs[k].intercept.now = all(static_cast<float>(design_->problem.null_intercepts[k]));
  }

  std::optional<std::int64_t> solve(const LanePenalty& penalty, float slack) override {
    const Lanes l1 = load(penalty.l1);
    const Lanes l2 = load(penalty.l2);
    if (!solver_ && any_positive(l1)) solver_ = std::make_unique<LaneDescent>(*design_, point_);
    if (!solver_) solver_ = std::make_unique<LaneGradients>(*design_, point_);
    // Start on the line through the last two solutions, since a lasso's path is piecewise straight in the penalty.
    const Lanes stride = any_positive(abs(l1 - l1_)) ? l1_ - l1 : l2_ - l2;
    const Lanes reach = min(max(ratio(stride, stride_), all(0)), all(1));
    // A ridge's path is nearly straight in the logarithm, so its last step is taken again.
    predict(any_positive(l1) ? reach : if_positive(reach, all(1)), any_positive(l1));
    stride_ = stride;
    l1_ = l1;
    l2_ = l2;
    return solver_->solve(l1, l2, slack);
  }

  [[nodiscard]] const float* margins() const override { return reinterpret_cast<const float*>(point_.margins.data()); }

  [[nodiscard]] PerLane nonzero_weights() const override {
    Lanes count = all(0);
    for (const LaneWeights& output : point_.outputs) {
      count += sum_of(output.columns.size(), [&](std::size_t at) {
        const FloatColumn& column = design_->columns[output.columns[at]];
        return if_positive(abs(output.weights[at].now), all(column.factor > 0 ? static_cast<float>(column.copies) : 0));
      });
    }
    return unload(count);
  }

  [[nodiscard]] Buffer<float> weights(std::size_t lane) const override {
    const std::size_t outputs = design_->outputs;
    auto table = Buffer<float>::zeros((design_->columns.size() + 1) * outputs);
    for (std::size_t k = 0; k < outputs; ++k) {
      const auto& [columns, own, intercept] = point_.outputs[k];
      for (std::size_t at = 0; at < columns.size(); ++at) table[columns[at] * outputs + k] = unload(own[at].now)[lane];
      table[table.size() - outputs + k] = unload(intercept.now)[lane];
    }
    return table;
  }

  /// The largest slope at the start, over the column's L1 factor.
  PerLane emptying_l1() {
    predict(all(0), false);
    LaneLosses losses(*design_, point_);
    const LaneArray<Lanes> slopes(design_->rows);
    Lanes top = all(0);
    for (std::size_t k = 0; k < design_->outputs; ++k) {
      const Lanes total = losses.write_slopes(k, slopes.data()).first;
      design_->backward(design_->every_column, slopes.data(), [&](std::size_t j, const Lanes& product) {
        top = max(top, ratio(abs(product - design_->moments[j].mean * total), design_->l1_factor(j)));
      });
    }
    return unload(top);
  }

 private:
  /// The margins are made anew from the weights, so that rounding does not add up along the path.
  void predict(const Lanes& reach, bool keeps_signs) {
    const auto move_on = [&](LaneWeights::Weight& weight, bool keeps_sign) {
      const Lanes next = weight.now + reach * (weight.now - weight.before);
      weight.before = weight.now;
      weight.now = keeps_sign ? if_positive(next * weight.now, next) : next;
    };
    for (std::size_t k = 0; k < design_->outputs; ++k) {
      LaneWeights& output = point_.outputs[k];
      move_on(output.intercept, false);
      for (LaneWeights::Weight& weight : output.weights) move_on(weight, keeps_signs);
      design_->forward(output, &LaneWeights::Weight::now, 1, &point_.margins[k * design_->rows]);
    }
  }

  Lanes l1_ = {}, l2_ = {}, stride_ = {};
  std::shared_ptr<const LaneDesign> design_;
  LanePoint point_;
  std::unique_ptr<LaneSolver> solver_;
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step

namespace sparsefit::HWY_NAMESPACE {

std::optional<LaneFits> make_lane_fits(const LaneProblem& problem, const LaneRows& rows) {
  const auto design = std::make_shared<const in_step::LaneDesign>(problem, rows);
  if (!design->is_resolved) return std::nullopt;
  return LaneFits{in_step::Path(design).emptying_l1(), [design] { return std::make_unique<in_step::Path>(design); }};
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

std::optional<LaneFits> prepare_lanes(const LaneProblem& problem, const LaneRows& rows) {
  return SPARSEFIT_WIDEST(make_lane_fits)(problem, rows);
}

}  // namespace sparsefit
#endif
