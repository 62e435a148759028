#pragma once

#include <memory>
#include <vector>

#include "data/dataset.hpp"
#include "objective/problem/column_statistics.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// Per column, whether the penalty counts it in standard deviations.
std::vector<bool> standardized_columns(const Dataset& data, const FitOptions& options);

/// The part of a problem that does not depend on the labels, so that the fits of several labels can share it.
struct PreparedColumns {
  /// `weights` sum to 1. With `are_equal`, they are all the same.
  PreparedColumns(Cluster& cluster, const Dataset& data, const FitOptions& options, std::span<const double> weights,
                  bool are_equal);

  Design matrix;  ///< the data's, or one in which the columns of `shifts` are centred
  Buffer<ColumnMoments> moments;
  Buffer<double> units;  ///< see Problem::penalty_unit; empty if no column is standardized
  std::vector<ColumnShift> shifts;

 private:
  void shift_offset_columns(Cluster& cluster, const Dataset& data, const std::vector<bool>& is_standardized,
                            std::span<const double> weights);
  void shift_dense_block();
  void shift_sparse_rows(const Dataset& data);
  void measure_units(const std::vector<bool>& is_standardized);

  // What a shifted matrix points to.
  SparseMatrix shifted_rows_;
  std::vector<std::uint32_t> dense_columns_;
  std::vector<double> dense_shifts_;
};

}  // namespace sparsefit
