#pragma once

#include <memory>
#include <vector>

#include "data/dataset.hpp"
#include "design/matrix_copies.hpp"
#include "objective/problem/column_statistics.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// The part of a problem that does not depend on the labels, so that the fits of several labels can share it.
struct PreparedColumns {
  /// `weights` sum to 1. With `are_equal`, they are all the same.
  PreparedColumns(Cluster& cluster, const Dataset& data, const FitOptions& options, std::span<const double> weights,
                  bool are_equal);

  SparseView matrix;  ///< the data's, or a copy in which the columns of `shifts` are centred
  Buffer<ColumnMoments> moments;
  Buffer<double> units;  ///< see Problem::penalty_unit; empty if no column is standardized
  std::vector<ColumnShift> shifts;
  SparseMatrix shifted;
  std::shared_ptr<void> shifted_on_device;
  std::unique_ptr<MatrixCopies> copies;

 private:
  void shift_offset_columns(Cluster& cluster, const Dataset& data, const std::vector<bool>& is_standardized,
                            std::span<const double> weights);
  void measure_units(const std::vector<bool>& is_standardized);
};

}  // namespace sparsefit
