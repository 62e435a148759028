#include "fit/fitter/absent_classes.hpp"

#include <fmt/format.h>

#include "backend/cpu/cpu_backend.hpp"
#include "base/text.hpp"
#include "objective/objective.hpp"
#include "objective/problem/limits.hpp"

namespace sparsefit {
namespace {

class PresentClassTrainer final : public Trainer {
 public:
  PresentClassTrainer(std::unique_ptr<Fitter> whole, const FitOptions& options, const HeldOut& held_out)
      : whole_(std::move(whole)), problem_(whole_->problem()), data_(problem_.data()) {
    const Targets& targets = problem_.targets();
    for (std::size_t k = 0; k < targets.classes.size(); ++k) {
      if (!std::ranges::binary_search(targets.absent_classes, k)) {
        present_.push_back(k);
      } else if (held_out.flags.empty()) {
        problem_.context().observer.warn(
            fmt::format("the class {} has no weight, so it is never predicted.", quote(targets.classes[k])));
      }
    }
    if (present_.size() == 1) return;
    drop_absent_labels();
    if (options.rules.prior) prior_ = std::make_shared<Model>(narrowed(*options.rules.prior));
    inner_.emplace(problem_.context(), data_, narrowed(options), held_out, Stopwatch(), problem_.columns());
  }

  [[nodiscard]] Model shape() const override { return whole_->shape(); }
  [[nodiscard]] std::optional<std::size_t> parameter_count() const override {
    return inner_ ? inner_->parameter_count() : 0;
  }
  [[nodiscard]] const Problem& problem() const override { return problem_; }
  void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const override {
    if (inner_) inner_->for_each_problem(visit);
  }

  [[nodiscard]] Fit fit(const FitOptions& options, const FitHooks& hooks) const override {
    Fit fit;
    if (inner_) {
      FitHooks own = hooks;
      std::optional<Model> start;
      if (hooks.start != nullptr) own.start = &start.emplace(narrowed(*hooks.start));
      if (hooks.score) own.score = [&](const Model& model) { return hooks.score(widened(model, options).model); };
      fit = inner_->fit(narrowed(options), own);
    } else {
      fit.status = Status::converged;
      fit.solver = "none";
      fit.device = "cpu";
      fit.certified = true;
      fit.history.emplace_back();
    }
    Fit wide = widened(fit.model, options);
    if (wide.objective > fit.objective && fit.gap < 1) fit.gap *= fit.objective / wide.objective;
    fit.history.back().objective = fit.objective = wide.objective;
    fit.model = std::move(wide.model);
    return fit;
  }

 private:
  /// Their rows have no weight, so any other label will do.
  void drop_absent_labels() {
    const LabelSet& all = problem_.data().label_set;
    data_.label_set.distinct.clear();
    for (const std::size_t k : present_) data_.label_set.distinct.push_back(all.distinct[k]);
    labels_ = Buffer<double>::in(data_.matrix.spill, data_.labels.size());
    for (std::size_t row = 0; row < labels_.size(); ++row)
      labels_[row] = problem_.targets().weights[row] > 0 ? data_.labels[row] : all.distinct[present_[0]].value;
    data_.labels = labels_;
  }

  [[nodiscard]] FitOptions narrowed(FitOptions options) const {
    options.loss = problem_.targets().loss;
    options.rules.prior = prior_;
    std::erase_if(options.class_weights, [&](const auto& entry) {
      return std::ranges::none_of(data_.label_set.distinct,
                                  [&](const Label& label) { return same_label(label.spelling, entry.first); });
    });
    return options;
  }

  [[nodiscard]] Model narrowed(const Model& model) const {
    Model part;
    part.loss = model.loss;
    part.features.append(model.features);
    for (const std::size_t k : present_) {
      part.classes.push_back(model.classes[k]);
      part.intercept.push_back(model.intercept[k]);
    }
    for (std::size_t first = 0; first < model.weights.size(); first += model.outputs()) {
      for (const std::size_t k : present_) part.weights.push_back(model.weights[first + k]);
    }
    return part;
  }

  /// The model over all classes, and its objective. An absent class has the weights that cost least.
  [[nodiscard]] Fit widened(const Model& part, const FitOptions& options) const {
    const std::size_t outputs = problem_.outputs();
    const auto backend = make_cpu_backend(problem_.rows());
    Objective objective(problem_, problem_.penalty(options), *backend);
    Point point = objective.make_point();
    const Span weights = point.weights;
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = i < problem_.features() * outputs ? problem_.rules().limits(i).clamp(0) : 0;
    const Buffer<double> fitted = inner_ ? inner_->problem().weights_of(part) : Buffer<double>();
    for (std::size_t i = 0; i < fitted.size(); ++i)
      weights[i / present_.size() * outputs + present_[i % present_.size()]] = fitted[i];
    objective.evaluate_weights(point);
    rule_out_absent_classes(point.margins, weights.last(outputs));
    objective.evaluate_weights(point);
    Fit wide;
    wide.model = problem_.model_of(weights);
    wide.objective = point.value() + problem_.absent_penalty(options);
    return wide;
  }

  /// Moves their intercepts until they lose by a certain margin in every row.
  void rule_out_absent_classes(ConstSpan margins, Span intercepts) const {
    const Targets& targets = problem_.targets();
    const double needed = problem_.rows().traits().gives_probabilities ? kCertainMargin : 1;
    for (const std::size_t k : targets.absent_classes) {
      // With one output, the margin is the positive class's lead.
      const double side = targets.outputs > 1 || k == targets.positive_class ? 1 : -1;
      const std::size_t output = targets.outputs > 1 ? k : 0;
      double lead = -kHugeValue;
      for (std::size_t first = 0; first < margins.size(); first += targets.outputs) {
        double best = targets.outputs > 1 ? -INFINITY : 0;
        for (std::size_t at = 0; targets.outputs > 1 && at < present_.size(); ++at)
          best = larger(best, margins[first + present_[at]]);
        lead = larger(lead, side * margins[first + output] - best);
      }
      intercepts[output] -= side * (problem_.context().cluster.largest(lead) + needed);
    }
  }

  std::unique_ptr<Fitter> whole_;  ///< over all classes; it is never fitted
  const Problem& problem_;
  std::vector<std::size_t> present_;
  Dataset data_;
  Buffer<double> labels_;
  std::shared_ptr<const Model> prior_;
  std::optional<Fitter> inner_;  ///< empty if only one class is present
};

}  // namespace

std::unique_ptr<Trainer> leave_out_absent_classes(std::unique_ptr<Fitter> whole, const FitOptions& options,
                                                  const HeldOut& held_out) {
  return std::make_unique<PresentClassTrainer>(std::move(whole), options, held_out);
}

}  // namespace sparsefit
