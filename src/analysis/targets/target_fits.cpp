#include "analysis/targets/target_fits.hpp"

#include "analysis/gram/shared_gram.hpp"
#include "fit/fitter/scheduler.hpp"
#include "fit/fitter/trainer.hpp"

namespace sparsefit {

std::vector<Fit> fit_targets(const Context& context, const Dataset& data, const FitOptions& options,
                             const TargetTable& targets) {
  std::vector<Fit> fits(targets.count());
  fit_on_shared_gram(context, data, options, targets, fits);
  run_fits(context, data, options, fits.size(), [&](std::size_t target) {
    if (fits[target].succeeded() || context.cancelled()) return;
    const auto column_of = [&](std::span<const double> table) {
      Buffer<double> column(table.size() / fits.size());
      for (std::size_t row = 0; row < column.size(); ++row) column[row] = table[row * fits.size() + target];
      return column;
    };
    const Buffer<double> labels = column_of(targets.labels);
    const Buffer<double> weights = column_of(targets.weights);
    Dataset own = data;
    own.labels = labels;
    if (!weights.empty()) own.weights = weights;
    FitOptions chosen = options;
    chosen.penalty = targets.penalties[target];
    fits[target] = make_trainer(context, own, chosen, {.folds = fits_at_once(fits.size())})
                       ->fit(chosen, {.company = {.has_siblings = true}});
  });
  return fits;
}

}  // namespace sparsefit
