#pragma once

#include "analysis/paths/path_engine.hpp"
#include "linalg/symmetric_matrix.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// All that least squares needs of some weighted rows. x ends with the constant 1, and y is the problem's label less
/// FoldSums::centre.
struct RowSums {
  SymmetricMatrix gram;          ///< Σ weight · x xᵀ, mirrored
  std::vector<double> products;  ///< Σ weight · y · x
  double square = 0;             ///< Σ weight · y²

  void add(const RowSums& other);
};

/// The sums of a job's folds. One pass sums the cells into which the scored rows cut the data. A fit that is made of
/// whole cells then adds them up, which unlike subtracting loses no digits. Any other reads its own rows.
class FoldSums {
 public:
  explicit FoldSums(const PathJob& job);

  /// On all the data's rows. Its shifts of the columns and the labels keep the sums from cancelling.
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] double centre() const { return problem_.targets().null_intercepts[0]; }
  // Both are null after a signal.
  /// Also null if the fold weighs a row that the data does not.
  [[nodiscard]] std::shared_ptr<const RowSums> fitted(const Fold& fold) const;
  [[nodiscard]] std::shared_ptr<const RowSums> scored(const Fold& fold, std::size_t index) const;

  /// With more folds, there are no cells.
  static constexpr std::size_t kMostFolds = 32;

 private:
  [[nodiscard]] std::shared_ptr<const RowSums> sum_rows(std::span<const double> weights) const;
  void cut_into_cells(const FoldList& folds);

  Problem problem_;
  Buffer<std::uint8_t> cell_of_row_;
  /// First those of the leading folds whose scored rows do not overlap, and then one of the other rows.
  std::vector<std::shared_ptr<const RowSums>> cells_;
};

}  // namespace sparsefit
