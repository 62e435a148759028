#include "api/trainer.hpp"

#include <fmt/format.h>

#include "backend/cpu/products/matrix_products.hpp"
#include "base/text.hpp"
#include "fit/plan/survey.hpp"

namespace sparsefit {

Trainer::Trainer(const Context& context, const Dataset& data, FitOptions options)
    : options_(std::move(options)), problem_(context, data, options_) {}

std::string Trainer::why_no_start(const Model& model) const {
  const auto& classes = problem_.targets().classes;
  if (std::ranges::equal(model.classes, classes, same_label)) return {};
  const auto describe = [](const auto& labels) {
    return labels.empty() ? "regression" : "the classes " + listed(labels);
  };
  return fmt::format("the model is for {}, but this fit is for {}", describe(model.classes), describe(classes));
}

Fit Trainer::fit(const FitHooks& hooks) const {
  const Buffer<double> start = hooks.start == nullptr ? Buffer<double>() : problem_.weights_of(*hooks.start);
  FitRequest request{problem_, options_, clock_, start, {}, hooks.higher_score_is_better, hooks.checkpoints};
  if (hooks.score)
    request.score = [&](std::span<const double> weights) { return hooks.score(problem_.model_of(weights)); };
  FitResult result = run_plan(request, survey_and_plan(problem_, options_));
  problem_.data().check_source();
  Model model = problem_.model_of(result.weights);
  return {std::move(static_cast<FitSummary&>(result)), std::move(model)};
}

void compute_margins(const Model& model, const SparseView& x, std::span<const double> weights, std::span<double> out) {
  cpu::multiply({.matrix = x,
                 .table = weights.data(),
                 .width = model.outputs(),
                 .out = out.data(),
                 .bias = model.intercept.data(),
                 .compensated = model.outputs() == 1});
}

}  // namespace sparsefit
