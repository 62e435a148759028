#include "analysis/lanes/lane_engine.hpp"

#include <atomic>

#include "analysis/lanes/lane_group.hpp"
#include "analysis/paths/fold_fitter.hpp"
#include "fit/fitter/scheduler.hpp"
#include "linalg/dense_kernels.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A path is cut into parts that run side by side. Each starts from nothing, which costs as much as several steps.
constexpr std::size_t kMostPathParts = 4;
/// With L1 and few rows, a start near the weak end costs nearly as much as the whole way there.
constexpr std::size_t kMostCostlyParts = 2;
constexpr std::size_t kLeastStepsPerPart = 8;
/// With L1 the parts grow shorter toward the weak end, so that they take about as long.
constexpr double kL1CutPower = 0.55;

std::size_t path_parts(std::size_t steps, std::size_t groups, std::size_t most = kMostPathParts) {
  return std::clamp<std::size_t>(steps / kLeastStepsPerPart, 1, divide_up(most, groups));
}

class LaneEngine final : public PathEngine {
 public:
  explicit LaneEngine(std::unique_ptr<LaneData> data) : job_(data->job()), data_(std::move(data)) {
    for (std::size_t fold = 0; fold < job_.folds.count; ++fold) fitters_.emplace_back(job_, fold);
  }

  void follow(std::span<const PenaltyOptions> penalties, const FoldVisitor& visit) override {
    if (groups_.empty()) form_groups(std::ranges::none_of(penalties, &PenaltyOptions::has_l2));
    std::vector<Part> parts = cut(penalties.size(), std::ranges::any_of(penalties, &PenaltyOptions::has_l1));
    // Weak penalties take longest, so those parts start first.
    std::atomic<std::size_t> left = parts.size();
    parallel_tasks(parts.size(), kSmallestParallelWork, [&](std::size_t /*task*/) {
      Part& part = parts[--left];
      const auto own = penalties.subspan(part.begin, part.end - part.begin);
      part.begin += groups_[part.group].follow(part.course, own, points_ + part.begin, visit);
      if (job_.may_grow && part.end == penalties.size()) courses_[part.group] = std::move(part.course);
      part.course = {};
    });
    run_fits(job_.context, job_.data, job_.options, fitters_.size(), [&](std::size_t fold) {
      for (const auto [begin, end] : left_over(fold, parts, penalties.size())) {
        for (std::size_t at = begin; at < end; ++at) fitters_[fold].fit(penalties[at], points_ + at, visit);
      }
      fitters_[fold].rest(job_.may_grow ? job_.data.matrix.bytes() / fitters_.size() : 0);
    });
    points_ += penalties.size();
  }

 private:
  /// The points that a group has still to fit in one stretch of the path.
  struct Part {
    std::size_t group, begin, end;
    LaneGroup::Course course;
  };

  void form_groups(bool is_lasso) {
    if (is_lasso) data_->choose_among_twins();
    const std::size_t folds = job_.folds.count;
    const std::size_t count = divide_up(folds, kFitLanes);
    for (std::size_t at = 0; at < count && !job_.context.cancelled(); ++at)
      groups_.emplace_back(*data_, folds * at / count, folds * (at + 1) / count);
    courses_.resize(groups_.size());
  }

  std::vector<Part> cut(std::size_t points, bool has_l1) {
    std::vector<Part> parts;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      const std::size_t at_once = groups_[group].points_at_once();
      const std::size_t steps = divide_up(points, at_once);
      const bool is_costly = has_l1 && !groups_[group].has_ample_rows();
      const std::size_t count = path_parts(steps, groups_.size(), is_costly ? kMostCostlyParts : kMostPathParts);
      const auto place = [&](std::size_t part) {
        const double share = std::pow(static_cast<double>(part) / static_cast<double>(count), has_l1 ? kL1CutPower : 1);
        return std::min(points, at_once * static_cast<std::size_t>(share * static_cast<double>(steps)));
      };
      for (std::size_t part = 0; part < count; ++part)
        parts.push_back({group, place(part), place(part + 1), std::exchange(courses_[group], {})});
    }
    return parts;
  }

  /// The stretches of points at which the lanes have not fitted a fold.
  [[nodiscard]] std::vector<std::array<std::size_t, 2>> left_over(std::size_t fold, std::span<const Part> parts,
                                                                  std::size_t points) const {
    std::vector<std::array<std::size_t, 2>> stretches;
    for (const Part& part : parts) {
      if (groups_[part.group].has_fold(fold)) stretches.push_back({part.begin, part.end});
    }
    if (stretches.empty()) stretches.push_back({0, points});
    return stretches;
  }

  const PathJob& job_;
  std::unique_ptr<LaneData> data_;
  std::vector<LaneGroup> groups_;
  std::vector<LaneGroup::Course> courses_;  ///< per group, for a longer path
  std::vector<FoldFitter> fitters_;
  std::size_t points_ = 0;
};

}  // namespace

double lane_cost(const PathFacts& facts, const FitOptions& options) {
  const LossTraits loss = traits_of(options.loss);
  const bool is_smooth = !loss.is_piecewise && (loss.is_quadratic || loss.degree == 0);
  if (!facts.is_plain || !facts.is_loose || !is_smooth || options.rules.has_limits() || facts.rows >= UINT32_MAX)
    return INFINITY;
  const std::size_t groups = divide_up(static_cast<std::size_t>(facts.folds), kFitLanes);
  const std::size_t at_once = std::max<std::size_t>(kFitLanes / static_cast<std::size_t>(facts.folds), 1);
  const std::size_t steps = divide_up(static_cast<std::size_t>(facts.points), at_once);

  // A full column has up to twice as many values as entries. A group and a path each keep about so many vectors.
  constexpr double kVectorsPerNumber = 5;
  const double vectors = kVectorsPerNumber * (facts.rows + facts.features) * static_cast<double>(groups) *
                         (1 + facts.outputs * static_cast<double>(path_parts(steps, groups)));
  if (2 * sizeof(float) * facts.nonzeros + sizeof(PerLane) * vectors > facts.spare_bytes) return INFINITY;

  // As in fitter_cost. A vector costs little more than a number, but for the memory that it takes.
  constexpr double kProductsPerStep = 16;
  constexpr double kEntriesPerVector = 8;
  const double product = facts.outputs * (facts.nonzeros + kEntriesPerVector * (facts.rows + facts.features));
  return kSparseEntryCost * static_cast<double>(groups * (steps + 1)) * kProductsPerStep * product;
}

std::unique_ptr<PathEngine> make_lane_engine(const PathJob& job) {
  std::unique_ptr<LaneData> data = LaneData::make(job);
  return data ? std::make_unique<LaneEngine>(std::move(data)) : nullptr;
}

}  // namespace sparsefit
