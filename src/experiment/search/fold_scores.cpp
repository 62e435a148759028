#include "experiment/search/fold_scores.hpp"

#include <fmt/format.h>

#include "analysis/scoring/validation_set.hpp"
#include "base/error.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Their memory is planned without a look at the threads, of which there are seldom more.
constexpr std::size_t kMostFoldsAtOnce = 64;
/// The folds keep their last weights for a longer path only while those take less than the matrix, or than this.
constexpr std::uint64_t kFreeBytes = std::uint64_t{1} << 28;
/// About the work of a fold, which decides whether threads are worth waking.
constexpr std::size_t kPassesPerPath = 100;

bool scores_validation(const Settings& settings) { return settings.folds == 1 && settings.fold_file.empty(); }

/// Calls visit(fold, its trainer).
template <class Visit>
void for_each_fold(const Context& context, const TrainingData& data, const Settings& settings, const Folds& folds,
                   const Visit& visit) {
  const SparseView& matrix = data.train.matrix;
  const bool runs_alone = matrix.paged != 0 || settings.device == "cuda" || folds.count == 1;
  const Context silent = context.silenced();
  parallel_tasks(folds.count, runs_alone ? 0 : kPassesPerPath * matrix.nonzeros(), [&](std::size_t fold) {
    const Buffer<std::uint8_t> hidden = folds.hidden(fold);
    visit(fold,
          *make_trainer(silent, data.train, data.options(settings), {hidden, std::min(folds.count, kMostFoldsAtOnce)}));
  });
}

}  // namespace

Folds folds_for(const TrainingData& data, const Settings& settings, Observer& observer) {
  if (!scores_validation(settings)) return make_folds(data.train, settings, observer);
  Folds folds{Buffer<std::int16_t>(data.train.matrix.rows, -1), 1};
  for (std::size_t row = 0; row < data.held_out.size(); ++row) folds.of_row[row] = data.held_out[row] == 0 ? -1 : 0;
  return folds;
}

FoldScorer::FoldScorer(const Context& context, const TrainingData& data, const Settings& settings, const Folds& folds)
    : context_(context), data_(data), settings_(settings), folds_(folds), courses_(folds.count) {}

bool FoldScorer::catch_up(const PenaltyPath& path, std::vector<PathPoint>& points) {
  for_each_fold(context_, data_, settings_, folds_,
                [&](std::size_t fold, const Trainer& trainer) { fit_fold(path, fold, trainer); });
  const std::size_t complete =
      std::ranges::min_element(courses_, {}, [](const Course& own) { return own.fits.size(); })->fits.size();
  while (points.size() < complete) points.push_back(summarise(points.size(), path.values[points.size()]));
  return complete == path.values.size();
}

void FoldScorer::fit_fold(const PenaltyPath& path, std::size_t fold, const Trainer& trainer) {
  const Buffer<std::uint8_t> scored = folds_.scored(fold);
  std::optional<ValidationSet> validation;
  if (scores_validation(settings_)) validation.emplace(*data_.validation, trainer.shape(), data_.held_out);
  auto& [fitter, fits] = courses_[fold];
  while (fits.size() < path.values.size()) {
    const double value = path.values[fits.size()];
    const Status status = fitter.fit_next(trainer, data_, with_penalty(settings_, path.key, value), value);
    if (status == Status::interrupted) break;
    fits.push_back({validation ? validation->score(fitter.model(trainer)) : fitter.score(trainer, data_.train, scored),
                    status, fitter.nonzero_weights(trainer)});
    if (settings_.metric != "auc") fits.back().metrics.ranking.reset();
    context_.observer.working(fmt::format("cv: {} of {} fits", ++fitted_, folds_.count * path.values.size()));
  }
  fitter.rest(std::max(kFreeBytes, data_.train.matrix.bytes()) / folds_.count);
}

PathPoint FoldScorer::summarise(std::size_t index, double value) {
  const std::string metric = settings_.chosen_metric();
  PathPoint point;
  point.value = value;
  std::vector<Metrics> metrics;
  for (Course& course : courses_) {
    FoldFit& fit = course.fits[index];
    metrics.push_back(fit.metrics);
    fit.metrics.ranking.reset();
    const bool is_defined = metric != "r2" || fit.metrics.target_variance > 0;
    point.scores.push_back(is_defined ? fit.metrics[metric].value.value_or(NAN) : NAN);
    point.nonzero_weights += static_cast<double>(fit.nonzero_weights) / static_cast<double>(folds_.count);
    point.status = std::max(point.status, fit.status);
  }
  point.score = pool_folds(metric, metrics);
  if (metric == "auc" && (metrics[0].tallies.size() != 2 || std::isnan(point.score.value)))
    throw InputError(data_.train.name +
                     ": auc needs exactly two classes, both among the held-out rows. Choose another --metric.");
  point.loss = pool_folds("loss", metrics);
  return point;
}

std::optional<PathPoint> score_in_folds(const Context& context, const TrainingData& data, Settings settings,
                                        const Folds& folds) {
  settings.given.emplace("tol");
  std::vector<PathPoint> points;
  if (!FoldScorer(context, data, settings, folds).catch_up({"", {1}}, points)) return std::nullopt;
  return points[0];
}

Buffer<double> out_of_fold_margins(const Context& context, const TrainingData& data, const Settings& settings,
                                   const Folds& folds, std::size_t outputs) {
  Buffer<double> all(data.train.matrix.rows * outputs, NAN);
  for_each_fold(context, data, settings, folds, [&](std::size_t fold, const Trainer& trainer) {
    for_each_margin(trainer.fit(data.options(settings), {}).model, data.train, folds.scored(fold),
                    [&](std::size_t row, const double* margins, double /*null_margin*/) {
                      std::copy_n(margins, outputs, &all[row * outputs]);
                    });
  });
  return all;
}

}  // namespace sparsefit
