#pragma once

#include "analysis/lanes/lane_data.hpp"

namespace sparsefit {

/// Up to sixteen folds that move in step. Where there are few, further lanes take them at the next penalties.
class LaneGroup {
 public:
  /// A path and what is known along it.
  struct Course {
    std::unique_ptr<LanePath> path;
    LanePenalty penalty;          ///< the last
    double best_loss = INFINITY;  ///< of the held-out rows
    bool is_past_best = false;
  };

  /// Takes those of the folds [begin, end) that suit it.
  LaneGroup(const LaneData& data, std::size_t begin, std::size_t end);

  [[nodiscard]] bool has_fold(std::size_t fold) const { return std::ranges::count(folds_, fold, &Member::index) > 0; }
  [[nodiscard]] std::size_t points_at_once() const { return kFitLanes / std::max<std::size_t>(folds_.size(), 1); }
  /// Whether the rows are so many that the fits may be loose everywhere.
  [[nodiscard]] bool has_ample_rows() const { return slack_ == 1; }
  /// Visits its folds at these penalties, which are the points from `first` on. Returns how many of them it settled.
  std::size_t follow(Course& course, std::span<const PenaltyOptions> penalties, std::size_t first,
                     const FoldVisitor& visit) const;

 private:
  struct Member {
    std::size_t index;
    double total_weight;
    Buffer<std::uint64_t> scored;
  };

  std::optional<std::int64_t> reach(Course& course, const LanePenalty& goal) const;
  void judge(Course& course) const;

  const LaneData& data_;
  std::vector<Member> folds_;
  std::optional<LaneFits> fits_;
  float slack_ = 1;
};

}  // namespace sparsefit
