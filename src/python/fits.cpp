#include "python/fits.hpp"

#include "api/borrowed_data.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "fit/fitter/trainer.hpp"
#include "io/model/training_record.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::python {
namespace {

double strength_of(const PenaltyOptions& penalty) {
  return penalty.is_direct() ? penalty.l1.value_or(0) + penalty.l2.value_or(0) : 1 / penalty.c;
}

std::vector<Fit> fit_path(const Context& context, const Dataset& data, std::span<const Settings> path,
                          const FitPlan& plan) {
  FitOptions options = fit_options(path[0]);
  options.takes_one_class = true;  // a fold or a bootstrap sample may leave no more
  const auto trainer = make_trainer(context, data, options, {.folds = plan.targets.size()});
  FitHooks hooks{.company = {.has_siblings = plan.targets.size() * path.size() > 1}};
  if (plan.start && why_unlike(*plan.start, trainer->shape()).empty()) hooks.start = &*plan.start;
  std::vector<Fit> fits;
  for (std::size_t at = 0; at < path.size() && !context.cancelled(); ++at) {
    if (at > 0) {
      const double ratio = strength_of(path[at].penalty()) / strength_of(path[at - 1].penalty());
      hooks.start = &fits.back().model;
      hooks.company.penalty_jump = larger(ratio, 1 / ratio);
    }
    Fit fit = trainer->fit(fit_options(path[at]), hooks);
    fit.model.training = describe_training(fit, model_record(path[at]));
    fits.push_back(std::move(fit));
  }
  return fits;
}

}  // namespace

std::vector<std::vector<Fit>> fit_all(const Context& context, const FitPlan& plan) {
  constexpr std::size_t kPassesPerFit = 10;
  std::vector<Settings> path(plan.configs.size());
  for (std::size_t at = 0; at < path.size(); ++at) {
    apply_flags(parse_json(plan.configs[at]), path[at]);
    check_solver(context, path[at]);
  }
  const Dataset matrix = lay_out(plan.x);
  std::vector<std::vector<Fit>> fits(plan.targets.size());
  parallel_tasks(fits.size(), kPassesPerFit * path.size() * matrix.matrix.nonzeros(), [&](std::size_t at) {
    Dataset data = matrix;
    data.name = "X";
    attach_targets({data.matrix, plan.targets[at].labels, plan.targets[at].weights, plan.offsets},
                   !path[0].is_regression(), data);
    fits[at] = fit_path(context, data, path, plan);
  });
  return fits;
}

}  // namespace sparsefit::python
