#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "analysis/search/fold_scores.hpp"
#include "analysis/targets/target_fits.hpp"
#include "api/arrays/borrowed_data.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "io/model/training_record.hpp"
#include "model/label_models.hpp"
#include "python/bindings.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"

namespace sparsefit::python {
namespace {

using RowList = Vector<std::uint64_t>;

/// What _engine.Task holds. It needs the GIL only to be made.
struct Task {
  explicit Task(const nb::tuple& task)
      : x(borrow_matrix(task[0])),
        constant(nb::cast<double>(task[1])),
        labels(span_of(nb::cast<Vector<double>>(task[2], false))),
        weights(span_of(nb::cast<Vector<double>>(task[3], false))),
        offsets(span_of(nb::cast<Vector<double>>(task[4], false))),
        threads(nb::cast<std::size_t>(task[6])) {
    apply_flags(parse_json(nb::cast<std::string>(task[5])), settings);
    options = fit_options(settings);
    options.takes_one_class = true;  // a fold or a bootstrap sample may leave no more
  }

  /// With these labels, and with the weights if those are one per row.
  [[nodiscard]] Dataset data(const Context& context, std::span<const double> own_labels) const {
    check_solver(context, settings);
    Dataset data = lay_out(x, constant);
    attach_targets({{}, own_labels, weights.first(weights.size() == x.rows ? x.rows : 0), offsets},
                   !settings.is_regression(), data);
    return data;
  }

  Blocks x;
  double constant;
  std::span<const double> labels, weights, offsets;
  std::size_t threads;
  Settings settings;
  FitOptions options;
};

std::vector<PenaltyOptions> penalties_from(const std::vector<nb::dict>& configs) {
  std::vector<PenaltyOptions> penalties;
  for (const nb::dict& config : configs) {
    const auto number = [&](const char* key) {
      return config.contains(key) ? std::optional(nb::cast<double>(config[key])) : std::nullopt;
    };
    penalties.push_back({number("C").value_or(1), number("l1_ratio").value_or(0), number("l1"), number("l2")});
  }
  return penalties;
}

/// The outputs of all fits, with the worst one's account of itself.
Fit joined(std::vector<Fit>& fits) {
  if (fits.size() == 1) return std::move(fits[0]);
  const Fit& worst =
      std::ranges::max_element(fits, {}, [](const Fit& fit) { return std::pair(fit.status, fit.gap); })[0];
  Fit joint{worst, worst.model.copy()};
  joint.certified = std::ranges::all_of(fits, &Fit::certified);
  joint.iterations = std::ranges::max_element(fits, {}, &Fit::iterations)->iterations;
  joint.model.features = {};
  joint.model.weights = {};
  if (joint.model.is_classifier()) joint.model.scheme = Scheme::one_against_rest;
  std::vector<Model> parts;
  parts.reserve(fits.size());
  for (Fit& fit : fits) parts.push_back(std::move(fit.model));
  join_label_models(parts, joint.model);
  return joint;
}

nb::tuple fit_arrays(const nb::tuple& arguments, const std::vector<nb::dict>& configs,
                     const std::optional<nb::dict>& start_fields) {
  const Task task(arguments);
  const std::size_t count = task.labels.size() / task.x.rows;
  const auto penalties = configs.empty() ? std::vector(count, task.options.penalty) : penalties_from(configs);
  const auto start = start_fields ? std::optional(model_from(*start_fields)) : std::nullopt;
  std::vector<Fit> fits;
  const auto warnings = run_interruptibly(task.threads, [&](const Context& context) {
    Buffer<double> first(count > 1 ? task.x.rows : 0);
    for (std::size_t row = 0; row < first.size(); ++row) first[row] = task.labels[row * count];
    const Dataset data = task.data(context, count > 1 ? first : task.labels);
    if (count > 1) {
      const auto own_weights = task.weights.first(data.weights.empty() ? task.weights.size() : 0);
      fits = fit_targets(context, data, task.options, {penalties, task.labels, own_weights});
      return;
    }
    const auto trainer = make_trainer(context, data, task.options);
    const bool starts_warm = start && why_unlike(*start, trainer->shape()).empty();
    fits.push_back(trainer->fit(task.options, {.start = starts_warm ? &*start : nullptr}));
  });
  nb::list each;
  for (const Fit& fit : fits) each.append(nb::make_tuple(fit.iterations, fit.gap * fit.objective));
  Fit fit = joined(fits);
  fit.model.training = describe_training(fit, model_record(task.settings));
  const nb::dict fields = outcome_of(fit);
  fields["each"] = each;
  return nb::make_tuple(fields, warnings);
}

nb::tuple search_arrays(const nb::tuple& arguments, const std::vector<std::vector<nb::dict>>& configs,
                        const std::vector<std::pair<RowList, RowList>>& splits, const Vector<double>& fit_weights,
                        const std::string& metric, std::size_t kept_outputs) {
  const Task task(arguments);
  std::vector<std::vector<PenaltyOptions>> paths;
  std::ranges::transform(configs, std::back_inserter(paths), penalties_from);
  const auto make_fold = [&](std::size_t index) {
    Fold fold{Buffer<double>::zeros(task.x.rows), Buffer<std::uint64_t>(span_of(splits[index].second))};
    for (const std::uint64_t row : span_of(splits[index].first))
      fold.weights[row] += fit_weights.size() > 0 ? fit_weights.data()[row] : 1;
    return fold;
  };
  const std::size_t points = paths[0].size();
  const std::size_t width = task.x.columns + (task.constant != 0 ? 2 : 1);
  Buffer<double> scores(splits.size() * paths.size() * points);
  Buffer<std::int64_t> iterations(scores.size());
  Buffer<double> gaps(scores.size());
  auto weights = Buffer<double>::zeros(scores.size() * kept_outputs * width);
  std::vector<std::string> advice(scores.size());
  const auto warnings = run_interruptibly(task.threads, [&](const Context& context) {
    const Dataset data = task.data(context, task.labels);
    const PathJob job{context, data, task.options, {splits.size(), make_fold}, !task.settings.given.contains("tol")};
    for (std::size_t path = 0; path < paths.size(); ++path) {
      const auto place = [&](std::size_t fold, std::size_t point) {
        return (fold * paths.size() + path) * points + point;
      };
      const auto found = FoldScorer(job, metric).follow(paths[path], [&](const FoldFit& fit, const HeldOutRows&) {
        const std::size_t at = place(fit.fold, fit.point);
        iterations[at] = fit.iterations;
        gaps[at] = fit.gap.value_or(NAN);
        if (fit.status > Status::finished) advice[at] = fit.advice;
        if (kept_outputs == 0) return;
        const Model model = fit.model();
        double* own = &weights[at * kept_outputs * width];
        model.for_each_weight(
            [&](auto position, auto k, double weight) { own[k * width + model.features[position]] = weight; });
        for (std::size_t k = 0; k < kept_outputs; ++k) own[(k + 1) * width - 1] = model.intercept[k];
      });
      for (std::size_t at = 0; at < found.size() * splits.size(); ++at)
        scores[place(at / found.size(), at % found.size())] = found[at % found.size()].scores[at / found.size()];
    }
  });
  std::erase(advice, "");
  nb::dict fields;
  fields["scores"] = to_numpy(std::move(scores));
  fields["iterations"] = to_numpy(std::move(iterations));
  fields["gaps"] = to_numpy(std::move(gaps));
  fields["weights"] = to_numpy(std::move(weights));
  fields["advice"] = advice.empty() ? "" : advice[0];
  return nb::make_tuple(fields, warnings);
}

}  // namespace

void bind_fits(nb::module_& module) {
  module.def("fit", fit_arrays);
  module.def("search", search_arrays);
}

}  // namespace sparsefit::python
