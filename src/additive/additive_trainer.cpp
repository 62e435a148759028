#include "additive/additive_trainer.hpp"

#include <fmt/format.h>

#include "additive/learning/learner.hpp"
#include "additive/theta/theta_trainer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

bool updates_shapes(const FitOptions& options) {
  const auto& table = options.shapes.table;
  return table && table->plain_features() < table->levels.size();
}

void check_suits_data(const Dataset& data, const FitOptions& options) {
  const Model shape = shape_of(data, options);
  const ShapeOptions& asked = options.shapes;
  if (data.matrix.paged != 0)
    throw InputError(
        data.name +
        ": curves, pairs and learnt penalties need the rows in memory, and they do not fit. Raise ‹memory›, take a "
        "sample of the rows, or leave them out and choose the penalty with `sparsefit cv`.");
  if (shape.scheme != Scheme::single && (options.learns_penalties || (asked.pairs > 0 && data.is_multilabel())))
    throw UsageError(
        "learnt penalties and their pairs need one fit for all classes. Use the logistic loss with one label per row "
        "and without ‹multiclass› ovr, or else `sparsefit cv` with ‹smooth› all.");
  if (shape.classes.size() > 2 && !(asked.increasing.empty() && asked.decreasing.empty()) && !data.is_multilabel())
    throw UsageError(
        "‹increasing› and ‹decreasing› need one prediction that can rise or fall, but there are more than two classes. "
        "Leave them out.");
}

/// The options of a fit that only chooses pairs.
FitOptions for_choosing_pairs(FitOptions options) {
  const LossTraits loss = traits_of(options.loss);
  if (loss.is_classifier()) options.loss = Logistic();
  if (loss.has_kink && !loss.is_classifier()) options.loss = Squared();
  options.multiclass = Multiclass::automatic;
  options.tol = 0.1;
  return options;
}

class AdditiveTrainer final : public Trainer {
 public:
  AdditiveTrainer(const Context& context, const Dataset& plain, const FitOptions& options, const HeldOut& held_out) {
    const Stopwatch clock;
    const std::shared_ptr<const Encoding>& table = options.shapes.table;
    ShapePlan plan = table ? plan_shapes(plain, *table, options, context.observer) : ShapePlan();
    if (options.learns_penalties) {
      learnt_ = learn(context, plain, options, std::move(plan), clock);
      shaped_ = learnt_->shaped;
      data_ = shaped_->banded();
      last_ = std::move(learnt_->start);
    } else {
      shaped_ = plan.pair_axes.empty()
                    ? ShapedData(plain, table, std::move(plan.shapes))
                    : learn(context, plain, for_choosing_pairs(options), std::move(plan), clock).shaped;
      data_ = shaped_->written_out((options.memory ? *options.memory : memory_limit("")) / held_out.folds);
    }
    seconds_ = clock.seconds();
    inner_ = make_theta_trainer(context, data_, translate(options), held_out);
  }

  [[nodiscard]] Model shape() const override { return inner_->shape(); }
  [[nodiscard]] std::optional<std::size_t> parameter_count() const override { return inner_->parameter_count(); }
  [[nodiscard]] const Problem& problem() const override { return inner_->problem(); }
  void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const override {
    inner_->for_each_problem(visit);
  }

  [[nodiscard]] Fit fit(const FitOptions& options, const FitHooks& hooks) const override {
    FitHooks own = hooks;
    if (last_) own.start = &*last_;
    if (hooks.score) own.score = [&](const Model& model) { return hooks.score(shaped_->tabulate(model)); };
    if (learnt_) own.company = {};  // no path follows, and the start may be near enough
    Fit fit = inner_->fit(translate(options), own);
    last_ = std::move(fit.model);
    fit.model = shaped_->tabulate(*last_);
    if (!learnt_) return fit;
    fit.penalties = learnt_->penalties;
    fit.model.covariance = learnt_->covariance;
    for (HistoryEntry& entry : fit.history) {
      entry.iteration += learnt_->rounds;
      entry.seconds += seconds_;
    }
    fit.iterations += learnt_->rounds;
    if (!learnt_->was_cut_short || fit.status == Status::interrupted) return fit;
    const bool is_interrupted = problem().context().cancelled();
    fit.status = is_interrupted ? Status::interrupted : Status::limit;
    fit.advice =
        fmt::format("{} after {}, before the penalties had settled.{}", is_interrupted ? "interrupted" : "stopped",
                    counted(static_cast<std::uint64_t>(learnt_->rounds), "round"),
                    is_interrupted ? "" : " Raise ‹max_seconds› or ‹max_iterations›.");
    return fit;
  }

 private:
  [[nodiscard]] FitOptions translate(const FitOptions& given) const {
    FitOptions options = learnt_ ? learnt_->options : shaped_->translate(given);
    if (learnt_) options.device = Device::cpu;
    if (given.max_seconds) options.max_seconds = larger(*given.max_seconds - seconds_, kTiniest);
    return options;
  }

  std::optional<Learnt> learnt_;
  std::optional<ShapedData> shaped_;
  Dataset data_;
  std::unique_ptr<Trainer> inner_;
  mutable std::optional<Model> last_;  ///< of the shaped data; the next fit starts there
  double seconds_ = 0;
};

/// Penalties and pairs are learnt at one θ, which a rough fit without pairs supplies.
FitOptions with_rough_theta(const Context& context, const Dataset& data, FitOptions options, const HeldOut& held_out) {
  if (!options.seeks_theta() || (!options.learns_penalties && options.shapes.pairs == 0)) return options;
  FitOptions rough = options;
  rough.shapes.pairs = 0;
  rough.tol = 0.1;
  options.loss = AdditiveTrainer(context.silenced(), data, rough, held_out).fit(rough, {}).model.loss;
  return options;
}

}  // namespace

bool is_additive(const FitOptions& options) {
  return options.learns_penalties || (options.shapes.table && options.shapes.any()) || updates_shapes(options);
}

void check_additive_options(const FitOptions& options, std::size_t ranks) {
  const bool has_shapes = options.shapes.any() || updates_shapes(options);
  if (ranks > 1 && (has_shapes || options.learns_penalties))
    throw UsageError(
        "curves, pairs and learnt penalties need all rows in one process. Run sparsefit itself, on a sample of the "
        "rows if they do not fit.");
  if (has_shapes && options.rules.nonnegative)
    throw UsageError(
        "‹nonnegative› does not go with curves or pairs, whose weights have both signs. Use ‹increasing› for the "
        "columns that must rise, or ‹learn_penalties› alone.");
  if (!options.learns_penalties) return;
  if (const LossTraits loss = traits_of(options.loss); loss.has_kink)
    throw UsageError(
        fmt::format("penalties are learnt only for a smooth loss, which {} is not. Use ‹loss› {}, or else `sparsefit "
                    "cv` with ‹smooth› all.",
                    loss.name, loss.is_classifier() ? "logistic" : "huber"));
  if (options.device == Device::cuda) throw UsageError("penalties are learnt on the CPU. Leave out ‹device› cuda.");
  if (options.solver) throw UsageError("learnt penalties come with a solver of their own. Leave out ‹solver›.");
}

std::unique_ptr<Trainer> make_additive_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                               const HeldOut& held_out) {
  if (!is_additive(options)) return make_theta_trainer(context, data, options, held_out);
  check_additive_options(options, context.cluster.size());
  check_suits_data(data, options);
  return std::make_unique<AdditiveTrainer>(context, data, with_rough_theta(context, data, options, held_out), held_out);
}

}  // namespace sparsefit
