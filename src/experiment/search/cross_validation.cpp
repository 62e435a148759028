#include "experiment/search/cross_validation.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/error.hpp"
#include "experiment/search/folds.hpp"
#include "fit/plan/survey.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Their memory is planned without a look at the threads, of which there are seldom more.
constexpr std::size_t kMostFoldsAtOnce = 64;

/// Far below the differences between neighbouring penalties, and much cheaper than the refit's default.
constexpr double kFoldTolerance = 1e-3;
/// Enough to cross sixty orders of magnitude at the default spacing.
constexpr std::size_t kMostAddedPoints = 200;
/// The folds keep their last weights for a longer path only while those take less than the matrix, or than this.
constexpr std::uint64_t kFreeBytes = std::uint64_t{1} << 28;
/// About the work of a fold, which decides whether threads are worth waking.
constexpr std::size_t kPassesPerPath = 100;
/// As many lines as a chart can tell apart.
constexpr std::size_t kMostTraced = 12;

/// Fits one set of rows at one penalty after another, each from the last.
class PathFitter {
 public:
  FitResult fit_next(const Problem& problem, Settings settings, const std::string& key, double value) {
    settings = with_penalty(std::move(settings), key, value);
    if (!settings.given.contains("tol")) settings.tol = kFoldTolerance;
    const FitOptions options = fit_options(settings);
    const double ratio = value / std::exchange(previous_value_, value);
    const Plan plan =
        survey_and_plan(problem, options, {.has_siblings = true, .penalty_jump = larger(ratio, 1 / ratio)});
    if (!plan.starts_warm) forget();
    FitResult result = run_plan({problem, options, {}, previous_}, plan);
    previous_ = Buffer<double>(ConstSpan(result.weights));
    return result;
  }
  void forget() { previous_ = {}; }

 private:
  Buffer<double> previous_;
  double previous_value_ = 1;
};

struct FoldFit {
  Metrics metrics;
  Status status;
  std::size_t nonzero_weights;
};

struct Fold {
  PathFitter fitter;
  std::vector<FoldFit> fits;
};

Metrics score_held_out(const Problem& fold, std::span<const std::uint8_t> held_out, ConstSpan margins) {
  const Dataset& data = fold.data();
  const Targets& targets = fold.targets();
  Scorer scorer(targets.loss, targets.outputs);
  for (std::size_t row = 0; row < held_out.size(); ++row) {
    if (held_out[row] == 0) continue;
    if (!traits_of(targets.loss).is_quadratic) {
      scorer.add(&margins[row * targets.outputs], targets.values[row], data.weight(row));
      continue;
    }
    const double prediction = targets.shift + targets.scale * (margins[row] + targets.values[row]);
    scorer.add(&prediction, data.labels[row], data.weight(row));
  }
  return scorer.finish(data.name);
}

class Search {
 public:
  Search(const Problem& whole, const Settings& settings, CrossValidation& result, Observer& observer)
      : whole_(whole),
        settings_(settings),
        result_(result),
        observer_(observer),
        folds_(static_cast<std::size_t>(settings.folds)) {}

  /// Scores the path's new values. False if a signal cut that short.
  bool catch_up() {
    const SparseView& matrix = whole_.data().matrix;
    const FitOptions first = fit_options(with_penalty(settings_, result_.path.key, result_.path.values[0]));
    const bool runs_alone = survey_and_plan(whole_, first, {.has_siblings = true}).runs_alone;
    parallel_tasks(folds_.size(), runs_alone ? 0 : kPassesPerPath * matrix.nonzeros(),
                   [&](std::size_t fold) { fit_fold(fold); });
    const std::size_t complete =
        std::ranges::min_element(folds_, {}, [](const Fold& fold) { return fold.fits.size(); })->fits.size();
    while (result_.points.size() < complete) result_.points.push_back(summarise(result_.points.size()));
    return complete == result_.path.values.size();
  }

 private:
  void fit_fold(std::size_t index) {
    Buffer<std::uint8_t> held_out(result_.fold_of.size());
    std::ranges::transform(result_.fold_of, held_out.begin(), [&](std::uint16_t own) { return own == index; });
    const Problem problem(whole_.context(), whole_.data(), fit_options(settings_), held_out,
                          std::min(folds_.size(), kMostFoldsAtOnce));
    const PenaltyPath& path = result_.path;
    auto& [fitter, fits] = folds_[index];
    while (fits.size() < path.values.size()) {
      const FitResult result = fitter.fit_next(problem, settings_, path.key, path.values[fits.size()]);
      if (result.status == Status::interrupted) break;
      const auto weights = ConstSpan(result.weights).first(problem.features() * problem.outputs());
      fits.push_back({score_held_out(problem, held_out, result.margins), result.status,
                      weights.size() - static_cast<std::size_t>(std::ranges::count(weights, 0.0))});
      observer_.working(fmt::format("cv: {} of {} fits", ++fitted_, folds_.size() * path.values.size()));
    }
    const std::uint64_t kept_bytes = sizeof(double) * folds_.size() * problem.rows().parameter_count();
    if (kept_bytes > std::max(kFreeBytes, whole_.data().matrix.bytes())) fitter.forget();
  }

  [[nodiscard]] PathPoint summarise(std::size_t index) const {
    PathPoint point;
    point.value = result_.path.values[index];
    std::vector<Metrics> metrics;
    for (const Fold& fold : folds_) {
      const FoldFit& fit = fold.fits[index];
      metrics.push_back(fit.metrics);
      const bool is_defined = result_.metric != "r2" || fit.metrics.target_variance > 0;
      point.scores.push_back(is_defined ? fit.metrics[result_.metric].value.value_or(NAN) : NAN);
      point.nonzero_weights += static_cast<double>(fit.nonzero_weights) / static_cast<double>(folds_.size());
      point.status = std::max(point.status, fit.status);
    }
    point.score = pool_folds(result_.metric, metrics);
    point.loss = pool_folds("loss", metrics);
    return point;
  }

  const Problem& whole_;
  const Settings& settings_;
  CrossValidation& result_;
  Observer& observer_;
  std::vector<Fold> folds_;
  std::atomic<std::size_t> fitted_ = 0;
};

void warn_of_edge(const CrossValidation& result, Observer& observer) {
  const PenaltyPath& path = result.path;
  const std::size_t best = best_point(result.points, result.metric);
  const PathPoint& point = result.points[best];
  const bool is_empty = point.nonzero_weights == 0 || path.strength(point.value) >= path.strength(path.emptying_value);
  const bool has_levelled = path.step != 0 && !is_worth_extending(path, result.points, result.metric);
  if (is_empty && (path.step != 0 || result.points.back().nonzero_weights > 0)) {
    observer.warn("no penalty scores better than a model with no weights, so the features may not predict the labels.");
  } else if ((best == 0 && !is_empty) || (best + 1 == result.points.size() && !has_levelled) || is_empty) {
    observer.warn(fmt::format(
        "the best {}, {:g}, is at the edge of the path; a {} penalty may be better. Extend the path with --values.",
        path.key, point.value, best == 0 && !is_empty ? "stronger" : "weaker"));
  }
}

}  // namespace

CrossValidation cross_validate(const Context& context, const Dataset& data, const Settings& settings) {
  Observer& observer = context.observer;
  const Problem whole(context.silenced(), data, fit_options(settings));
  CrossValidation result;
  result.fold_of =
      assign_folds(data, !settings.is_regression(), static_cast<std::size_t>(settings.folds), settings.seed);
  if (settings.metric == "auc" && whole.outputs() > 1)
    throw InputError(data.name + ": auc needs exactly two classes. Choose another --metric.");
  result.path = make_path(whole, settings);
  result.metric = settings.chosen_metric();

  Search search(whole, settings, result, observer);
  bool is_whole = search.catch_up();
  for (std::size_t added = 0; is_whole && added < kMostAddedPoints; ++added) {
    if (!is_worth_extending(result.path, result.points, result.metric) || !result.path.extend()) break;
    is_whole = search.catch_up();
  }
  if (result.points.empty()) return result;
  result.chosen = (settings.rule == "1se" ? cautious_point : best_point)(result.points, result.metric);
  if (is_whole && result.points.size() > 1) warn_of_edge(result, observer);
  return result;
}

std::vector<WeightCourse> trace_weights(const Context& context, const Dataset& data, const Settings& settings,
                                        const CrossValidation& search, const Model& chosen) {
  const Problem problem(context.silenced(), data, fit_options(settings));
  const std::size_t outputs = problem.outputs();
  const Buffer<double> weights = chosen.weights_for(data.features);
  std::vector<std::pair<double, std::size_t>> traced;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const ColumnMoments& moments = problem.moments(i / outputs);
    const double spread = std::sqrt(problem.has_intercept() ? moments.variance : moments.mean_square());
    if (weights[i] != 0) traced.emplace_back(-std::fabs(weights[i]) * spread, i);
  }
  const auto cut = traced.begin() + static_cast<std::ptrdiff_t>(std::min(kMostTraced, traced.size()));
  std::ranges::partial_sort(traced, cut);
  traced.erase(cut, traced.end());

  std::vector<WeightCourse> courses;
  for (const auto& [effect, i] : traced) {
    const std::string of_class = outputs > 1 ? ", class " + chosen.classes[i % outputs] : "";
    courses.push_back({fmt::format("feature {}{}", data.features.ids[i / outputs], of_class), {}});
  }
  PathFitter fitter;
  for (std::size_t point = 0; point < search.points.size() && !traced.empty(); ++point) {
    const FitResult result = fitter.fit_next(problem, settings, search.path.key, search.points[point].value);
    if (result.status == Status::interrupted) break;
    for (std::size_t at = 0; at < traced.size(); ++at)
      courses[at].weights.push_back(result.weights.data()[traced[at].second] * problem.targets().scale);
  }
  return courses;
}

Json cross_validation_report(const CrossValidation& search, const Settings& settings) {
  const std::string& key = search.path.key;
  Json path = Json::array();
  for (const PathPoint& point : search.points) {
    path.push_back({{key, point.value},
                    {"mean", point.score.value},
                    {"standard_error", point.score.standard_error},
                    {"scores", point.scores},
                    {"nonzero_weights", point.nonzero_weights},
                    {"status", name_of(point.status)}});
  }
  const Settings chosen = with_penalty(settings, key, search.points[search.chosen].value);
  const Json best = key == "C" ? Json{{"C", chosen.c}, {"l1_ratio", chosen.l1_ratio}}
                               : Json{{"l1", chosen.l1.value_or(0)}, {"l2", chosen.l2.value_or(0)}};
  return {
      {"search", key}, {"metric", search.metric}, {"folds", settings.folds}, {"rule", settings.rule}, {"best", best},
      {"path", path}};
}

}  // namespace sparsefit
