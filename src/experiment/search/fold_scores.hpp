#pragma once

#include <atomic>

#include "experiment/search/folds.hpp"
#include "experiment/search/path_choice.hpp"
#include "experiment/search/path_fitter.hpp"

namespace sparsefit {

/// Those of make_folds or, for --folds 1, one that is the validation data.
Folds folds_for(const TrainingData& data, const Settings& settings, Observer& observer);

/// Fits a path in every fold, warm, with the folds in parallel. A fold is the whole matrix with some rows' weights at
/// zero.
class FoldScorer {
 public:
  FoldScorer(const Context& context, const TrainingData& data, const Settings& settings, const Folds& folds);

  /// Adds a point for each of the path's values that lacks one. False if a signal cut that short.
  bool catch_up(const PenaltyPath& path, std::vector<PathPoint>& points);

 private:
  struct FoldFit {
    Metrics metrics;
    Status status;
    std::size_t nonzero_weights;
  };
  struct Course {
    PathFitter fitter;
    std::vector<FoldFit> fits;
  };

  void fit_fold(const PenaltyPath& path, std::size_t fold, const Trainer& trainer);
  PathPoint summarise(std::size_t index, double value);

  const Context& context_;
  const TrainingData& data_;
  const Settings& settings_;
  const Folds& folds_;
  std::vector<Course> courses_;
  std::atomic<std::size_t> fitted_ = 0;
};

/// The held-out scores of the settings as they are. Empty if a signal came.
std::optional<PathPoint> score_in_folds(const Context& context, const TrainingData& data, Settings settings,
                                        const Folds& folds);

/// Rows × outputs margins, each from the fit that held its row out. NaN for the rows that no fold scores.
Buffer<double> out_of_fold_margins(const Context& context, const TrainingData& data, const Settings& settings,
                                   const Folds& folds, std::size_t outputs);

}  // namespace sparsefit
