#include "fit/fitter/label_trainer.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "fit/fitter/fitter.hpp"
#include "fit/fitter/label_records.hpp"
#include "fit/fitter/label_views.hpp"
#include "fit/fitter/scheduler.hpp"
#include "model/label_models.hpp"
#include "objective/problem/limits.hpp"

namespace sparsefit {
namespace {

/// The labels whose own warnings are shown.
constexpr std::size_t kMostWarned = 5;

/// Keeps what one label's fit says, so that it can be shown in order.
struct Transcript final : Observer {
  void warn(std::string_view message) override { warnings.emplace_back(message); }
  void note(std::string_view message) override { notes.emplace_back(message); }
  std::vector<std::string> warnings, notes;
};

/// The objective is the sum over the labels, and the status is the worst.
FitSummary sum_up(std::span<const Fit> fits, std::span<const std::string> labels, double seconds) {
  FitSummary all;
  all.status = Status::converged;
  all.device = "cpu";
  all.certified = true;
  std::map<std::string, std::size_t> uses;
  for (std::size_t k = 0; k < fits.size(); ++k) {
    const Fit& fit = fits[k];
    if (fit.status > all.status) {
      all.status = fit.status;
      all.advice = fit.succeeded() ? "" : fmt::format("the label {}: {}", quote(labels[k]), fit.advice);
    }
    if (!fit.solver.empty() && ++uses[fit.solver] > uses[all.solver]) all.solver = fit.solver;
    if (fit.device == "cuda") all.device = fit.device;
    all.objective += fit.objective;
    all.gap += fit.gap * fit.objective;
    all.certified = all.certified && fit.certified;
    all.iterations = std::max(all.iterations, fit.iterations);
    all.passes += fit.passes;
  }
  all.gap = all.objective > 0 ? all.gap / all.objective : 0;
  all.is_exact = all.status == Status::converged && all.gap >= 1;
  all.history = {{all.iterations, seconds, all.objective, all.gap}};
  return all;
}

void pass_on(std::span<const Transcript> transcripts, std::span<const std::string> labels, Observer& observer) {
  for (const std::string& note : transcripts[0].notes)
    observer.note(fmt::format("the label {}: {}", quote(labels[0]), note));
  std::size_t warned = 0;
  for (std::size_t k = 0; k < labels.size(); ++k) {
    if (transcripts[k].warnings.empty() || ++warned > kMostWarned) continue;
    for (const std::string& warning : transcripts[k].warnings)
      observer.warn(fmt::format("the label {}: {}", quote(labels[k]), warning));
  }
  if (warned > kMostWarned)
    observer.warn(fmt::format("there are such warnings for {}", counted(warned - kMostWarned, "more label")));
}

/// The data says nothing about where such a label belongs, so a prior's fit stays. Otherwise the loss goes to 0.
Fit fit_one_class(const LabelView& view, Observer& observer) {
  Fit fit;
  fit.status = Status::converged;
  fit.certified = true;
  const bool is_present = view.only_class.value_or(false);
  if (const Model* prior = view.options.rules.prior.get()) {
    fit.model.intercept = prior->intercept;
    fit.model.features.append(prior->features);
    fit.model.weights.append(prior->weights);
    observer.warn(fmt::format("{} row has it, so it keeps the prior's weights.", is_present ? "every" : "no"));
    return fit;
  }
  fit.model.intercept = {(is_present ? 1 : -1) *
                         (traits_of(view.options.loss).gives_probabilities ? kCertainMargin : 1)};
  observer.warn(is_present ? "every row has it, so it is always predicted."
                           : "no row with a weight has it, so it is never predicted.");
  return fit;
}

class LabelTrainer final : public Trainer {
 public:
  LabelTrainer(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out)
      : context_(context),
        data_(data),
        options_(options),
        views_(context, data, options, held_out),
        held_out_{held_out.flags, held_out.folds * fits_at_once(views_.labels().size())} {}

  [[nodiscard]] Model shape() const override {
    Model model;
    model.loss = options_.loss;
    model.scheme = data_.is_multilabel() ? Scheme::multilabel : Scheme::one_against_rest;
    model.classes = views_.labels();
    model.intercept.resize(model.classes.size());
    model.has_offsets = data_.has_offsets;
    model.trained_ids = data_.features.id_range();
    return model;
  }
  [[nodiscard]] std::optional<std::size_t> parameter_count() const override { return std::nullopt; }
  [[nodiscard]] const Problem& problem() const override { return views_.common(); }

  void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const override {
    for (std::size_t label = 0; label < views_.labels().size(); ++label) {
      const auto view = views_.view(label, options_);
      if (!view->only_class) prepare(context_.silenced(), *view, {}).for_each_problem(visit);
    }
  }

  [[nodiscard]] Fit fit(const FitOptions& options, const FitHooks& hooks) const override {
    const Stopwatch clock = std::exchange(is_first_, false) ? clock_ : Stopwatch();
    const std::vector<std::string>& labels = views_.labels();
    LabelRecords records(hooks.checkpoints, options);
    std::vector<Fit> fits(labels.size());
    std::vector<Transcript> transcripts(labels.size());
    run_fits(context_, data_, options, labels.size(), [&](std::size_t k) {
      if (std::optional<Fit> kept = records.find(k)) {
        fits[k] = std::move(*kept);
        return;
      }
      const Context own{context_.threads, transcripts[k], context_.cluster, context_.cancelled};
      fits[k] = fit_label(own, k, options, hooks, clock);
      fits[k].history = {};
      records.add(k, fits[k]);
      context_.observer.working(fmt::format("label {} of {}", k + 1, labels.size()));
    });
    records.save();
    pass_on(transcripts, labels, context_.observer);
    Fit joint{sum_up(fits, labels, clock.seconds()), shape()};
    std::vector<Model> parts;
    parts.reserve(fits.size());
    for (Fit& fit : fits) parts.push_back(std::move(fit.model));
    join_label_models(parts, joint.model);
    for (const std::uint64_t id : joint.model.features) joint.model.trained_ids.include({id, id});
    return joint;
  }

 private:
  [[nodiscard]] Fitter prepare(const Context& context, const LabelView& view, const Stopwatch& clock) const {
    return {context, view.data, view.options, held_out_, clock, views_.common().columns()};
  }

  [[nodiscard]] Fit fit_label(const Context& context, std::size_t label, const FitOptions& options,
                              const FitHooks& hooks, const Stopwatch& clock) const {
    const auto view = views_.view(label, options);
    if (view->only_class) return fit_one_class(*view, context.observer);
    if (!view->options.device) view->options.device = Device::cpu;  // these fits run side by side
    FitHooks own{.company = hooks.company};
    std::optional<Model> start;
    if (const auto output = hooks.start != nullptr ? find_class(*hooks.start, views_.labels()[label]) : std::nullopt)
      own.start = &start.emplace(model_of_label(*hooks.start, *output));
    const Fitter trainer = prepare(context, *view, clock);
    const bool is_cancelled = context.cluster.any(context.cancelled());
    const bool is_late = context.cluster.any(clock.seconds() >= options.max_seconds.value_or(INFINITY));
    if (label == 0 || (!is_cancelled && !is_late)) return trainer.fit(view->options, own);
    Fit fit = trainer.give_up(own);
    fit.status = is_cancelled ? Status::interrupted : Status::limit;
    fit.advice = is_cancelled ? "interrupted before its fit." : "‹max_seconds› came before its fit. Raise it.";
    return fit;
  }

  Stopwatch clock_;
  mutable bool is_first_ = true;  ///< the first fit pays for the preparation
  Context context_;
  const Dataset& data_;
  FitOptions options_;
  LabelViews views_;
  HeldOut held_out_;
};

}  // namespace

std::unique_ptr<Trainer> make_label_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                            const HeldOut& held_out) {
  return std::make_unique<LabelTrainer>(context, data, options, held_out);
}

}  // namespace sparsefit
