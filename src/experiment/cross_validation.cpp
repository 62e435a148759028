#include "experiment/cross_validation.hpp"

#include <fmt/format.h>

#include <atomic>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "experiment/folds.hpp"

namespace sparsefit {
namespace {

/// Far below the differences between neighbouring penalties, and much cheaper than the refit's default.
constexpr double kFoldTolerance = 1e-3;

struct FoldFit {
  double score;
  Status status;
  std::size_t nonzero_weights;
  std::vector<double> watched;
};

struct Search {
  const Problem& whole;
  const Settings& settings;
  const CrossValidation& result;
};

double score_held_out(const Search& search, const Problem& fold, std::span<const std::uint8_t> held_out,
                      ConstSpan margins) {
  const Dataset& data = fold.data();
  const Targets& targets = fold.targets();
  Scorer scorer(targets.loss, targets.outputs);
  for (std::size_t row = 0; row < held_out.size(); ++row) {
    if (held_out[row] == 0) continue;
    if (targets.loss != Loss::squared) {
      scorer.add(&margins[row * targets.outputs], targets.values[row], data.weight(row));
      continue;
    }
    const double prediction = targets.shift + targets.scale * (margins[row] + targets.values[row]);
    scorer.add(&prediction, data.labels[row], data.weight(row));
  }
  return scorer.finish(data.name)[search.result.metric].value.value_or(NAN);
}

std::vector<FoldFit> fit_fold(const Search& search, std::size_t fold, const std::function<void()>& count_fit) {
  Buffer<std::uint8_t> held_out(search.result.fold_of.size());
  std::ranges::transform(search.result.fold_of, held_out.begin(), [&](std::uint16_t own) { return own == fold; });
  const Problem problem(search.whole.data(), search.settings, held_out);
  const PenaltyPath& path = search.result.path;
  Observer silent;
  std::vector<FoldFit> fits;
  Vector previous;
  double previous_value = path.values[0];
  for (const double value : path.values) {
    Settings settings = with_penalty(search.settings, path.key, value);
    if (!settings.given.contains("tol")) settings.tol = kFoldTolerance;
    if (settings.device == "auto") settings.device = "cpu";  // a GPU would hold a copy of the matrix per fold
    const Plan plan = make_plan(problem, settings, silent);
    // From a distant penalty, dual-cd takes as many epochs as from nothing, and a pass more to begin.
    const double ratio = value / std::exchange(previous_value, value);
    if (plan.solvers[0] == "dual-cd" && larger(ratio, 1 / ratio) > 2) previous = {};
    FitResult result = fit({problem, settings, silent, {}, previous}, plan);
    if (result.status == Status::interrupted) break;
    const auto weights = ConstSpan(result.weights).first(problem.features() * problem.outputs());
    FoldFit& done = fits.emplace_back(score_held_out(search, problem, held_out, result.margins), result.status,
                                      weights.size() - static_cast<std::size_t>(std::ranges::count(weights, 0.0)),
                                      std::vector<double>());
    for (const std::size_t i : path.watched) done.watched.push_back(weights[i] * problem.targets().scale);
    // Adam's result depends on its start, and the refit starts cold.
    if (settings.solver != "adam") previous = std::move(result.weights);
    count_fit();
  }
  return fits;
}

PathPoint summarise(double value, std::size_t index, const std::vector<std::vector<FoldFit>>& folds) {
  const auto count = static_cast<double>(folds.size());
  PathPoint point;
  point.value = value;
  point.status = folds[0][index].status;
  point.watched.resize(folds[0][index].watched.size());
  for (const auto& fits : folds) {
    const FoldFit& fit = fits[index];
    point.scores.push_back(fit.score);
    point.mean += fit.score / count;
    point.nonzero_weights += static_cast<double>(fit.nonzero_weights) / count;
    point.status = std::max(point.status, fit.status);
    for (std::size_t i = 0; i < fit.watched.size(); ++i) point.watched[i] += fit.watched[i] / count;
  }
  for (const double score : point.scores) point.standard_error = std::hypot(point.standard_error, score - point.mean);
  point.standard_error /= std::sqrt(count * (count - 1));
  return point;
}

void choose(CrossValidation& result, const Settings& settings, Observer& observer) {
  const auto& points = result.points;
  const double sign = higher_is_better(result.metric) ? -1 : 1;
  const auto best = std::ranges::min_element(points, {}, [&](const PathPoint& point) { return sign * point.mean; });
  const double allowance = settings.rule == "1se" ? best->standard_error : 0;
  const auto chosen = std::ranges::find_if(
      points, [&](const PathPoint& point) { return sign * (point.mean - best->mean) <= allowance; });
  result.chosen = static_cast<std::size_t>(chosen - points.begin());
  const bool is_whole = points.size() == result.path.values.size();
  if (is_whole && points.size() > 1 && (best == points.begin() || best + 1 == points.end())) {
    observer.warn(fmt::format(
        "the best {}, {:g}, is at the edge of the path; a {} penalty may be better. Extend the path with --values.",
        result.path.key, best->value, best == points.begin() ? "stronger" : "weaker"));
  }
}

}  // namespace

CrossValidation cross_validate(const Dataset& data, const Settings& settings, Observer& observer) {
  const Problem whole(data, settings);
  const auto count = static_cast<std::size_t>(settings.folds);
  CrossValidation result;
  result.fold_of = assign_folds(data, !settings.is_regression(), count, settings.seed);
  if (settings.metric == "auc" && whole.outputs() > 1)
    throw InputError(data.name + ": auc needs exactly two classes. Choose another --metric.");
  result.path = make_path(whole, settings);
  result.metric = settings.chosen_metric();
  for (const std::size_t i : result.path.watched) {
    const std::string of_class = whole.outputs() > 1 ? ", class " + whole.targets().classes[i % whole.outputs()] : "";
    result.watched_names.push_back(fmt::format("feature {}{}", data.features.ids[i / whole.outputs()], of_class));
  }

  const Search search{whole, settings, result};
  std::vector<std::vector<FoldFit>> folds(count);
  std::atomic<std::size_t> fitted = 0;
  const auto count_fit = [&] {
    observer.working(fmt::format("cv: {} of {} fits", ++fitted, count * result.path.values.size()));
  };
  const bool one_at_a_time = settings.device == "cuda" || data.matrix.paged != 0;
  parallel_tasks(count, one_at_a_time ? 0 : 100 * data.matrix.nonzeros(),
                 [&](std::size_t fold) { folds[fold] = fit_fold(search, fold, count_fit); });

  const std::size_t complete = std::ranges::min_element(folds, {}, &std::vector<FoldFit>::size)->size();
  for (std::size_t index = 0; index < complete; ++index)
    result.points.push_back(summarise(result.path.values[index], index, folds));
  if (complete > 0) choose(result, settings, observer);
  return result;
}

Json cross_validation_report(const CrossValidation& search, const Settings& settings) {
  const std::string& key = search.path.key;
  Json path = Json::array();
  for (const PathPoint& point : search.points) {
    path.push_back({{key, point.value},
                    {"mean", point.mean},
                    {"standard_error", point.standard_error},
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
