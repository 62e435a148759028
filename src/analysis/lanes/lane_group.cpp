#include "analysis/lanes/lane_group.hpp"

#include "analysis/lanes/fold_twins.hpp"
#include "objective/problem/targets.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

// The errors of a loose fit average out in its held-out score if there are so many rows, and so many per column. With
// fewer, the slack shrinks in proportion.
constexpr double kAmpleRows = 20'000;
constexpr double kAmpleRowsPerColumn = 8;
/// The slack goes no lower than this, which keeps a score within 0.1%.
constexpr float kLeastSlack = 0.06F;
/// Nor than this, for 1%, while the held-out loss is so many times its best.
constexpr float kLeastSlackPastBest = 0.35F;
constexpr double kPastBest = 1.02;

/// A longer way between two penalties is cut into strides of this ratio, which are solved with more slack.
constexpr float kL1Stride = 1.5F;
constexpr float kL2Stride = 10;
constexpr float kStrideSlack = 20;

/// The largest ratio of `from` to `to` among the lanes.
float largest_fall(const PerLane& from, const PerLane& to) {
  float fall = 0;
  for (std::size_t lane = 0; lane < kFitLanes; ++lane) fall = std::max(fall, to[lane] > 0 ? from[lane] / to[lane] : 0);
  return fall;
}

}  // namespace

LaneGroup::LaneGroup(const LaneData& data, std::size_t begin, std::size_t end) : data_(data) {
  const PathJob& job = data.job();
  const std::size_t rows = job.data.matrix.rows;
  FitOptions options = job.options;
  options.takes_one_class = true;
  std::vector<std::pair<Buffer<double>, std::vector<std::uint32_t>>> parts(end - begin);  // weights and barred columns
  folds_.resize(end - begin);
  parallel_tasks(end - begin, job.data.matrix.nonzeros(), [&](std::size_t at) {
    Fold fold = job.folds.make(begin + at);
    Targets targets = make_targets(job.context.cluster, job.data_of(fold), options);
    // A class without rows has no finite intercept.
    if (!targets.absent_classes.empty()) return;
    folds_[at] = {begin + at, targets.total_weight, std::move(fold.scored)};
    if (data.has_chosen_twins()) parts[at].second = disinherited_columns(data.problem().matrix, targets.weights);
    parts[at].first = std::move(targets.weights);
  });
  std::erase_if(folds_, [](const Member& fold) { return fold.total_weight == 0; });
  std::erase_if(parts, [](const auto& own) { return own.first.empty(); });
  if (folds_.empty()) return;
  LaneRows own{Buffer<PerLane>(rows), {}};
  std::array<const double*, kFitLanes> of_lane;
  for (std::size_t lane = 0; lane < kFitLanes; ++lane) {
    of_lane[lane] = parts[lane % folds_.size()].first.data();
    own.barred[lane] = parts[lane % folds_.size()].second;
  }
  parallel_elements(rows, [&](std::size_t row) {
    for (std::size_t lane = 0; lane < kFitLanes; ++lane) own.shares[row][lane] = static_cast<float>(of_lane[lane][row]);
  });
  fits_ = prepare_lanes(data.problem(), own);
  if (!fits_) folds_.clear();
  const double needed =
      larger(kAmpleRows, kAmpleRowsPerColumn * static_cast<double>(data.problem().matrix.columns.size()));
  slack_ = std::clamp(static_cast<float>(static_cast<double>(rows) / needed), kLeastSlack, 1.0F);
}

std::size_t LaneGroup::follow(Course& course, std::span<const PenaltyOptions> penalties, std::size_t first,
                              const FoldVisitor& visit) const {
  if (folds_.empty() || (data_.has_chosen_twins() && std::ranges::any_of(penalties, &PenaltyOptions::has_l2))) return 0;
  for (std::size_t done = 0; done < penalties.size(); done += points_at_once()) {
    const std::size_t count = std::min(points_at_once(), penalties.size() - done);
    LanePenalty goal;
    for (std::size_t lane = 0; lane < kFitLanes; ++lane) {
      const PenaltyOptions& penalty = penalties[done + std::min(lane / folds_.size(), count - 1)];
      std::tie(goal.l1[lane], goal.l2[lane]) = data_.factors(penalty, folds_[lane % folds_.size()].total_weight);
    }
    const std::optional<std::int64_t> passes = reach(course, goal);
    if (!passes) {
      course = {};
      return done;
    }
    const LanePath& path = *course.path;
    const PerLane nonzero_weights = path.nonzero_weights();
    for (std::size_t lane = 0; lane < count * folds_.size(); ++lane) {
      const Member& fold = folds_[lane % folds_.size()];
      visit({.fold = fold.index,
             .point = first + done + lane / folds_.size(),
             .iterations = *passes,
             .nonzero_weights = static_cast<std::size_t>(nonzero_weights[lane]),
             .model = [&] { return data_.model(path, lane); },
             .margins = [&](std::span<double> margins) { data_.write_margins(path, lane, fold.scored, margins); }});
    }
  }
  return penalties.size();
}

std::optional<std::int64_t> LaneGroup::reach(Course& course, const LanePenalty& goal) const {
  const bool is_new = !course.path;
  if (is_new) course = {fits_->start(), {fits_->emptying_l1, {}}};
  const LanePenalty from = std::exchange(course.penalty, goal);
  const float l1_fall = largest_fall(from.l1, goal.l1);
  const float stride = l1_fall > 0 ? kL1Stride : kL2Stride;
  const float fall = std::max(l1_fall, largest_fall(from.l2, goal.l2));
  if (!std::isfinite(fall)) return std::nullopt;
  std::int64_t passes = 0;
  for (int left = fall > stride ? static_cast<int>(std::log(fall) / std::log(stride)) : 0; left >= 0; --left) {
    const auto factor = static_cast<float>(std::pow(stride, left));
    LanePenalty next = goal;
    for (std::size_t lane = 0; lane < kFitLanes && left > 0; ++lane) {
      next.l1[lane] = std::min(factor * goal.l1[lane], std::max(from.l1[lane], goal.l1[lane]));
      next.l2[lane] = std::min(factor * goal.l2[lane], is_new ? INFINITY : std::max(from.l2[lane], goal.l2[lane]));
    }
    const float slack = course.is_past_best && !is_new ? std::max(slack_, kLeastSlackPastBest) : slack_;
    const auto own = course.path->solve(next, left > 0 ? kStrideSlack : slack);
    if (!own) return std::nullopt;
    passes += *own;
    if (slack_ < kLeastSlackPastBest) judge(course);
  }
  return passes;
}

void LaneGroup::judge(Course& course) const {
  double loss = 0;
  for (std::size_t point = 0; point < points_at_once(); ++point) {
    loss = 0;
    for (std::size_t at = 0; at < folds_.size(); ++at)
      loss += data_.summed_loss(*course.path, point * folds_.size() + at, folds_[at].scored);
    course.best_loss = smaller(course.best_loss, loss);
  }
  course.is_past_best = loss > kPastBest * course.best_loss;
}

}  // namespace sparsefit
