#pragma once

#include "analysis/search/folds.hpp"
#include "analysis/search/path_choice.hpp"

namespace sparsefit {

/// What SplitOptions::scores_validation scores on.
struct Validation {
  const Dataset* data = nullptr;
  std::span<const std::uint8_t> held_out = {};  ///< if not empty, that is the training matrix, and these are its rows
};

struct ScoredPath : PenaltyPath {
  std::vector<PathPoint> points;  ///< fewer than there are values if a signal came
};

struct CrossValidation {
  std::string metric;
  Folds folds;
  bool has_ratios = false;
  bool is_learnt = false;         ///< each fold learnt its penalties, so there is one point, whose value means nothing
  std::vector<ScoredPath> paths;  ///< one per L1 ratio; none is without points
  std::size_t chosen_path = 0;
  std::size_t chosen_point = 0;

  [[nodiscard]] const ScoredPath& path() const { return paths[chosen_path]; }
  [[nodiscard]] const PathPoint& point() const { return path().points[chosen_point]; }
  /// The one to refit with.
  [[nodiscard]] PenaltyOptions penalty() const { return path().penalty_at(point().value); }
};

/// Scores a path of penalties per L1 ratio, all on the same folds, and chooses one penalty. There are no paths if a
/// signal came before the first point.
CrossValidation cross_validate(const Context& context, const Dataset& data, const FitOptions& options,
                               const SearchOptions& search, const Validation& validation = {});

/// The held-out scores of the options as they are, with one in `scores` per fold. Empty if a signal came.
std::optional<PathPoint> score_in_folds(const Context& context, const Dataset& data, const FitOptions& options,
                                        const SearchOptions& search, const Validation& validation = {});

/// Rows × outputs margins, each from the fit that held its row out. NaN for the rows that no fold scores.
Buffer<double> out_of_fold_margins(const Context& context, const Dataset& data, const FitOptions& options,
                                   const Folds& folds, std::size_t outputs);

}  // namespace sparsefit
