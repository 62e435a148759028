#include "analysis/search/fold_scores.hpp"

#include <fmt/format.h>

#include "analysis/paths/engine_choice.hpp"
#include "base/error.hpp"

namespace sparsefit {

FoldScorer::FoldScorer(PathJob job, std::string metric, std::optional<ValidationSet> validation)
    : job_(std::move(job)), metric_(std::move(metric)), validation_(std::move(validation)) {
  // Far below the differences between neighbouring penalties, and much cheaper than the refit's default.
  constexpr double kFoldTolerance = 1e-3;
  if (job_.is_loose) job_.options.tol = kFoldTolerance;
  while (held_out_.size() < job_.folds.count) held_out_.emplace_back(job_, metric_);
}

std::vector<PathPoint> FoldScorer::follow(std::span<const PenaltyOptions> penalties,
                                          const std::function<void(const FoldFit&, const HeldOutRows&)>& also) {
  if (!engine_) engine_ = make_engine(job_, penalties);
  const std::size_t first = std::exchange(points_, points_ + penalties.size());
  const std::size_t folds = job_.folds.count;
  std::vector<ScoredFit> fits(penalties.size() * folds);
  engine_->follow(penalties, [&](const FoldFit& fit) {
    Metrics metrics = validation_ ? validation_->score(fit.model()) : held_out_[fit.fold].score(fit);
    if (metric_ != "auc") metrics.ranking.reset();
    fits[(fit.point - first) * folds + fit.fold] = {std::move(metrics), fit.status, fit.nonzero_weights};
    if (also) also(fit, held_out_[fit.fold]);
    job_.context.observer.working(fmt::format("cv: {} of {} fits", ++fitted_, folds * points_));
  });
  const auto missing = std::ranges::find(fits, Status::interrupted, &ScoredFit::status);
  std::vector<PathPoint> points(static_cast<std::size_t>(missing - fits.begin()) / folds);
  for (std::size_t at = 0; at < points.size(); ++at) points[at] = summarise(std::span(fits).subspan(at * folds, folds));
  return points;
}

PathPoint FoldScorer::summarise(std::span<const ScoredFit> folds) const {
  PathPoint point;
  std::vector<Metrics> metrics;
  for (const ScoredFit& fit : folds) {
    if (fit.metrics.weight > 0) metrics.push_back(fit.metrics);
    const bool is_defined = fit.metrics.weight > 0 && (metric_ != "r2" || fit.metrics.target_variance > 0);
    point.scores.push_back(is_defined ? pool_folds(metric_, {&fit.metrics, 1}).value : NAN);
    point.nonzero_weights += static_cast<double>(fit.nonzero_weights) / static_cast<double>(folds.size());
    point.status = std::max(point.status, fit.status);
  }
  if (metrics.empty()) return point;
  point.score = pool_folds(metric_, metrics);
  if (metric_ == "auc" && (metrics[0].tallies.size() != 2 || std::isnan(point.score.value)))
    throw InputError(job_.data.name +
                     ": auc needs exactly two classes, both among the held-out rows. Choose another ‹metric›.");
  point.loss = pool_folds("loss", metrics);
  return point;
}

}  // namespace sparsefit
