#include "additive/theta/theta_trainer.hpp"

#include <fmt/format.h>

#include "additive/theta/theta_estimate.hpp"
#include "design/products/products.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

constexpr int kMostThetaRounds = 100;
/// θ has settled once it gains this share of what the tolerance allows a fit to leave.
constexpr double kSettledThetaShare = 1e-6;
/// Adam has no tolerance. Its fits leave about this share of the objective.
constexpr double kEpochTolerance = 1e-3;

class ThetaTrainer final : public Trainer {
 public:
  ThetaTrainer(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out)
      : context_(context),
        data_(data),
        options_(options),
        held_out_(held_out),
        inner_(make_trainer(context, data, options, held_out)) {}

  [[nodiscard]] Model shape() const override { return inner_->shape(); }
  [[nodiscard]] std::optional<std::size_t> parameter_count() const override { return inner_->parameter_count(); }
  [[nodiscard]] const Problem& problem() const override { return inner_->problem(); }
  void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const override {
    inner_->for_each_problem(visit);
  }

  [[nodiscard]] Fit fit(const FitOptions& given, const FitHooks& hooks) const override {
    if (hooks.checkpoints != nullptr)
      throw UsageError("a checkpoint belongs to one θ. Pass ‹theta›, or leave out ‹checkpoint›.");
    const Stopwatch clock;
    FitOptions options = given;
    options.loss = options_.loss;
    Fit fit = inner_->fit(options, hooks);
    double last_gain = INFINITY;
    for (int round = 0; fit.succeeded() || fit.status == Status::stalled; ++round) {
      const ThetaEstimate next = estimate(fit.model);
      // A gain that no longer falls is the noise of the fits.
      const double share = next.gain > 0.9 * std::exchange(last_gain, next.gain) ? 1 : kSettledThetaShare;
      const double allowed = fit.status == Status::finished ? kEpochTolerance : share * options.tol;
      if (next.gain <= allowed * fit.objective) {
        if (next.is_poisson)
          context_.observer.warn("the counts vary no more than Poisson's do, so θ has no bound. Use ‹loss› poisson.");
        break;
      }
      if (given.max_seconds) options.max_seconds = *given.max_seconds - context_.cluster.largest(clock.seconds());
      if (round == kMostThetaRounds || options.max_seconds.value_or(1) <= 0) {
        fit.status = Status::limit;
        fit.advice = "stopped before θ had settled. Pass ‹theta›, or raise any ‹max_seconds›.";
        break;
      }
      context_.observer.working(fmt::format("estimating θ: {:.6g}", next.theta));
      options.loss = NegativeBinomial{next.theta};
      if (fit.device == "cuda") options.device = Device::cuda;
      fit = refit(options, hooks, fit);
    }
    return fit;
  }

 private:
  [[nodiscard]] ThetaEstimate estimate(const Model& model) const {
    auto means = Buffer<double>::in(data_.matrix.spill, data_.matrix.rows);
    Products(data_.matrix, 1)
        .forward(model.weights_for(data_.features).data(), model.intercept.data(), nullptr, means.data());
    parallel_elements(means.size(), [&](std::size_t row) {
      means[row] = std::exp(smaller(means[row] + data_.offset(row), kLargestLogMean));
    });
    const Targets& targets = problem().targets();
    return estimate_theta(context_.cluster, {targets.values, means, targets.weights},
                          traits_of(options_.loss).parameter_value);
  }

  /// At another θ, from the last fit's weights.
  [[nodiscard]] Fit refit(const FitOptions& options, FitHooks hooks, const Fit& last) const {
    options_.loss = options.loss;
    inner_.reset();
    inner_ = make_trainer(context_.silenced(), data_, options_, held_out_);
    hooks.start = &last.model;
    hooks.company.has_siblings = true;  // so that it takes a step even from a start that is near enough
    Fit fit = inner_->fit(options, hooks);
    for (HistoryEntry& entry : fit.history) entry.iteration += last.iterations;
    fit.iterations += last.iterations;
    fit.passes += last.passes;
    return fit;
  }

  Context context_;
  const Dataset& data_;
  mutable FitOptions options_;  ///< with the last θ
  HeldOut held_out_;
  mutable std::unique_ptr<Trainer> inner_;
};

}  // namespace

std::unique_ptr<Trainer> make_theta_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                            const HeldOut& held_out) {
  if (!options.seeks_theta()) return make_trainer(context, data, options, held_out);
  return std::make_unique<ThetaTrainer>(context, data, options, held_out);
}

}  // namespace sparsefit
