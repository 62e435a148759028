#pragma once

#include "api/prediction/margin_stream.hpp"

// Why rows get their margins. A column's amount is its part of the margin less the mean of that part in training, so
// a row's amounts and the mean margin add up to its margin.
namespace sparsefit {

/// The columns are a table's that have features, each with its curve and with half of each of its pairs and crosses;
/// "#" for all hashed levels and words; and the offset. Without a table they are the model's features and the offset.
class Explainer {
 public:
  struct Amount {
    std::size_t column;
    double value;
  };

  /// The model must outlive this. The observer is told if the model does not know its training means.
  Explainer(const Model& model, Observer& observer);

  [[nodiscard]] std::size_t columns() const { return (model_.encoding ? 0 : model_.features.size()) + names_.size(); }
  [[nodiscard]] std::string name_of(std::size_t column) const;
  /// Per output.
  [[nodiscard]] const std::vector<double>& mean_margins() const { return mean_margins_; }
  /// The output with the row's largest margin.
  [[nodiscard]] std::size_t leading_output(const WindowMargins& found, std::size_t row) const;

  /// Replaces `amounts` by some of a row's, in any order. Those that are left out are 0, or at least `count` others
  /// are as large.
  void list(const ParsedRows& rows, const WindowMargins& found, std::size_t row, std::size_t output, std::size_t count,
            std::vector<Amount>& amounts) const;

 private:
  /// The columns that each take half of a part. They are the same unless it is of two.
  using Sharers = std::array<std::uint32_t, 2>;

  std::uint32_t column_named(const std::string& name);
  std::vector<Sharers> share_terms();
  [[nodiscard]] double weight_at(std::size_t position, std::size_t output) const;
  void add_absent(std::span<const std::uint64_t> ids, std::size_t output, std::size_t count,
                  std::vector<Amount>& amounts) const;

  const Model& model_;
  std::vector<std::string> names_;  ///< of the columns that are not features
  std::vector<Sharers> sharers_;    ///< per feature of a table
  std::optional<std::size_t> offset_column_;
  double mean_offset_ = 0;
  std::vector<double> mean_margins_;
  std::vector<std::vector<double>> centres_;       ///< per output and column, the mean part; may be empty for features
  std::vector<std::vector<std::size_t>> by_size_;  ///< per output, the features by falling size of their centres
};

}  // namespace sparsefit
