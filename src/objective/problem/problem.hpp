#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "base/compensated.hpp"
#include "design/gram.hpp"
#include "model/model.hpp"
#include "objective/problem/prepared_columns.hpp"
#include "objective/problem/weight_rules.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

/// A data set prepared for fitting, in host memory. It differs from the user's problem only by exact shifts of
/// columns and labels, an exact scaling of the labels, and the prior as the weights' origin. "Weights" are the
/// solvers' (columns + 1) × outputs array.
class Problem {
 public:
  /// `data` must outlive the problem. Rows flagged in `held_out` are ignored; it is then one of `folds`. A problem
  /// on the same matrix with the same options may lend its `columns`.
  Problem(Context context, const Dataset& data, const FitOptions& options, std::span<const std::uint8_t> held_out = {},
          std::size_t folds = 1, std::shared_ptr<PreparedColumns> columns = {});
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  /// See WeightRules::weigh_terms. No solve may be under way.
  void weigh_terms(const PenaltyOptions& penalty);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Targets& targets() const { return targets_; }
  [[nodiscard]] const TrainingRows& rows() const { return rows_; }
  [[nodiscard]] const WeightRules& rules() const { return rules_; }
  [[nodiscard]] const std::shared_ptr<PreparedColumns>& columns() const { return columns_; }
  [[nodiscard]] std::size_t features() const { return rows_.matrix.columns; }
  [[nodiscard]] std::size_t outputs() const { return rows_.outputs; }
  [[nodiscard]] bool has_intercept() const { return intercept_; }
  /// Whether any column is.
  [[nodiscard]] bool is_standardized() const { return !columns_->units.empty(); }
  /// The bytes to plan for, and those that dense matrices may take: half of what the data leaves.
  [[nodiscard]] std::uint64_t memory() const { return memory_; }
  [[nodiscard]] double spare_bytes() const {
    return larger(static_cast<double>(memory_) - static_cast<double>(rows_.matrix.bytes()), 0) / 2 /
           static_cast<double>(folds_);
  }
  [[nodiscard]] const ColumnMoments& moments(std::size_t column) const { return columns_->moments[column]; }
  /// A column's mean square, about its mean if there is an intercept.
  [[nodiscard]] double square(std::size_t column) const {
    return intercept_ ? moments(column).variance : moments(column).mean_square();
  }
  /// The rows of rows().matrix that hold the column.
  [[nodiscard]] std::uint64_t occurrences(std::size_t column) const;
  /// With its fill. The intercept is the column after the features.
  [[nodiscard]] GramColumn gram_column(std::uint32_t column, double scale, double centre) const;
  /// Whether products in single precision would be faster, and keep about seven digits.
  [[nodiscard]] bool suits_floats() const;
  /// The penalty applies to weight · penalty_unit: 1, or a standardized column's spread, or its size if it is constant.
  [[nodiscard]] double penalty_unit(std::size_t column) const {
    return is_standardized() ? columns_->units[column] : 1;
  }
  /// The L1 penalty is l1 · |weight| · lasso_unit.
  [[nodiscard]] double lasso_unit(std::size_t column) const { return penalty_unit(column) * rules_.factors(column).l1; }
  /// The L2 penalty is l2 · (weight · ridge_unit)² / 2.
  [[nodiscard]] double ridge_unit(std::size_t column) const {
    return rules_.has_factors() ? penalty_unit(column) * std::sqrt(rules_.factors(column).l2) : penalty_unit(column);
  }
  /// The weighted mean of a row's squared norm over the penalised columns, in those units.
  [[nodiscard]] double mean_row_square() const { return mean_row_square_; }
  /// The squared norm of the mean row, likewise.
  [[nodiscard]] double square_of_mean_row() const { return square_of_mean_row_; }
  /// A typical row's curvature over the L2 penalty's. Solvers slow down as it grows past 1.
  [[nodiscard]] double stiffness(double l2) const {
    return targets_.null_curvature * mean_row_square() / (l2 * static_cast<double>(data_.total_rows));
  }
  /// The penalty that the options ask for, in the user's units and in the problem's.
  [[nodiscard]] Penalty users_penalty(const FitOptions& options) const;
  [[nodiscard]] Penalty penalty(const FitOptions& options) const;
  /// The user's objective is the problem's times this.
  [[nodiscard]] double value_unit() const { return std::pow(targets_.scale, rows_.traits().degree); }
  /// And it has this on top, from the features that the data lacks.
  [[nodiscard]] double absent_penalty(const FitOptions& options) const;

  [[nodiscard]] Buffer<double> weights_of(const Model& model) const;
  /// A model with the classes and outputs, and zeros.
  [[nodiscard]] Model empty_model() const;
  /// `null_weights` are those of the null model, if the model is to keep them.
  [[nodiscard]] Model model_of(std::span<const double> weights, std::span<const double> null_weights = {}) const;
  /// Whether writing a model rounds its intercepts, and those intercepts as they would be read back.
  [[nodiscard]] bool rounds_on_writing() const { return !columns_->shifts.empty() || targets_.shift != 0; }
  [[nodiscard]] std::vector<double> intercepts_as_written(std::span<const double> weights) const;

 private:
  /// The model's intercept minus the problem's, both in the problem's units.
  [[nodiscard]] CompensatedSum intercept_offset(std::span<const double> weights, std::size_t output) const;
  [[nodiscard]] std::vector<double> written_intercepts(std::span<const double> weights) const;
  [[nodiscard]] double read_intercept(double written, std::span<const double> weights, std::size_t output) const;

  Context context_;
  const Dataset& data_;
  Targets targets_;
  WeightRules rules_;
  bool intercept_;
  std::uint64_t memory_;
  std::size_t folds_;  ///< that may run at once, and so share the memory
  TrainingRows rows_;
  std::shared_ptr<PreparedColumns> columns_;
  double mean_row_square_ = 0;
  double square_of_mean_row_ = 0;
};

}  // namespace sparsefit
