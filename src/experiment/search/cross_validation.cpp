#include "experiment/search/cross_validation.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/error.hpp"
#include "experiment/search/folds.hpp"

#include "experiment/search/path_fitter.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Their memory is planned without a look at the threads, of which there are seldom more.
constexpr std::size_t kMostFoldsAtOnce = 64;

/// Enough to cross sixty orders of magnitude at the default spacing.
constexpr std::size_t kMostAddedPoints = 200;
/// The folds keep their last weights for a longer path only while those take less than the matrix, or than this.
constexpr std::uint64_t kFreeBytes = std::uint64_t{1} << 28;
/// About the work of a fold, which decides whether threads are worth waking.
constexpr std::size_t kPassesPerPath = 100;
/// As many lines as a chart can tell apart.
constexpr std::size_t kMostTraced = 12;

struct FoldFit {
  Metrics metrics;
  Status status;
  std::size_t nonzero_weights;
};

struct Fold {
  PathFitter fitter;
  std::vector<FoldFit> fits;
};

class Search {
 public:
  Search(const Problem& whole, const TrainingData& data, const Settings& settings, CrossValidation& result,
         Observer& observer)
      : whole_(whole),
        data_(data),
        settings_(settings),
        result_(result),
        observer_(observer),
        folds_(static_cast<std::size_t>(settings.folds)) {}

  /// Scores the path's new values. False if a signal cut that short.
  bool catch_up() {
    const SparseView& matrix = whole_.data().matrix;
    const bool runs_alone = matrix.paged != 0 || settings_.device == "cuda";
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
    const auto trainer = make_trainer(whole_.context(), data_.train, data_.options(settings_),
                                      {held_out, std::min(folds_.size(), kMostFoldsAtOnce)});
    const PenaltyPath& path = result_.path;
    auto& [fitter, fits] = folds_[index];
    while (fits.size() < path.values.size()) {
      const double value = path.values[fits.size()];
      const Status status = fitter.fit_next(*trainer, data_, with_penalty(settings_, path.key, value), value);
      if (status == Status::interrupted) break;
      fits.push_back({fitter.score(*trainer, data_.train, held_out), status, fitter.nonzero_weights(*trainer)});
      observer_.working(fmt::format("cv: {} of {} fits", ++fitted_, folds_.size() * path.values.size()));
    }
    fitter.rest(std::max(kFreeBytes, data_.train.matrix.bytes()) / folds_.size());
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
  const TrainingData& data_;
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

CrossValidation cross_validate(const Context& context, const TrainingData& data, const Settings& settings) {
  Observer& observer = context.observer;
  const auto whole = make_trainer(context.silenced(), data.train, data.options(settings));
  CrossValidation result;
  result.fold_of = assign_folds(data.train, !settings.is_regression() && !settings.multilabel,
                                static_cast<std::size_t>(settings.folds), settings.seed);
  if (settings.metric == "auc" && whole->shape().outputs() > 1)
    throw InputError(data.train.name + ": auc needs exactly two classes. Choose another --metric.");
  result.path = make_path(*whole, settings);
  result.metric = settings.chosen_metric();

  Search search(whole->problem(), data, settings, result, observer);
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

std::vector<WeightCourse> trace_weights(const Context& context, const TrainingData& data, const Settings& settings,
                                        const CrossValidation& search, const Model& chosen) {
  const auto trainer = make_trainer(context.silenced(), data.train, data.options(settings));
  const Problem& problem = trainer->problem();
  std::vector<std::tuple<double, std::uint64_t, std::size_t>> traced;
  chosen.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const auto column = data.train.features.column_of(chosen.features[position]);
    if (!column) return;
    const ColumnMoments& moments = problem.moments(*column);
    const double spread = std::sqrt(problem.has_intercept() ? moments.variance : moments.mean_square());
    traced.emplace_back(-std::fabs(weight) * spread, chosen.features[position], output);
  });
  const auto cut = traced.begin() + static_cast<std::ptrdiff_t>(std::min(kMostTraced, traced.size()));
  std::ranges::partial_sort(traced, cut);
  traced.erase(cut, traced.end());

  std::vector<WeightCourse> courses;
  for (const auto& [effect, id, output] : traced)
    courses.push_back(
        {fmt::format("feature {}{}", id, chosen.outputs() > 1 ? ", class " + chosen.classes[output] : ""), {}});
  PathFitter fitter;
  for (std::size_t point = 0; point < search.points.size() && !traced.empty(); ++point) {
    const double value = search.points[point].value;
    if (fitter.fit_next(*trainer, data, with_penalty(settings, search.path.key, value), value) == Status::interrupted)
      break;
    for (std::size_t at = 0; at < traced.size(); ++at)
      courses[at].weights.push_back(fitter.model(*trainer).weight(std::get<1>(traced[at]), std::get<2>(traced[at])));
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
