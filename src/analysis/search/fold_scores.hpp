#pragma once

#include <atomic>
#include <deque>

#include "analysis/scoring/validation_set.hpp"
#include "analysis/search/held_out_rows.hpp"
#include "analysis/search/path_choice.hpp"

namespace sparsefit {

/// Fits a job's folds along a path, by the cheapest engine, and scores each fit.
class FoldScorer {
 public:
  /// With `validation`, that scores the fits in place of the folds' own rows.
  FoldScorer(PathJob job, std::string metric, std::optional<ValidationSet> validation = {});

  /// The points of these further penalties; fewer if a signal came. `also` sees each fit with its fold's rows.
  std::vector<PathPoint> follow(std::span<const PenaltyOptions> penalties,
                                const std::function<void(const FoldFit&, const HeldOutRows&)>& also = {});

 private:
  struct ScoredFit {
    Metrics metrics;
    Status status = Status::interrupted;  ///< until it is there
    std::size_t nonzero_weights = 0;
  };
  [[nodiscard]] PathPoint summarise(std::span<const ScoredFit> folds) const;

  PathJob job_;
  std::string metric_;
  std::optional<ValidationSet> validation_;
  std::unique_ptr<PathEngine> engine_;
  std::deque<HeldOutRows> held_out_;
  std::size_t points_ = 0;
  std::atomic<std::size_t> fitted_ = 0;
};

}  // namespace sparsefit
