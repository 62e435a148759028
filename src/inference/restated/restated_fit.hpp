#pragma once

#include "additive/shapes/shaped_data.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// The encoding without its curves and pairs. Null for null.
std::shared_ptr<const Encoding> plain_encoding(const std::shared_ptr<const Encoding>& encoding);

/// The problem that a model of one fit has solved, posed again on some rows.
///
/// Its parameters are (columns + 1) × width, with the intercepts last. The width is 1 or, for softmax, one less than
/// the classes: the parameters are then differences from the first class.
class RestatedFit {
 public:
  /// The rows have no curves or pairs, and the options are complete. The model must outlive this.
  RestatedFit(const Context& context, const Dataset& plain, const FitOptions& options, const Model& model);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const ShapedData& shaped() const { return shaped_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t size() const { return (intercept() + 1) * width_; }
  /// Columns: the first function of a curve or a pair, and the one after all features.
  [[nodiscard]] std::size_t first_function() const { return intercept() - shaped_.block().size(); }
  [[nodiscard]] std::size_t intercept() const { return problem_.features(); }

  [[nodiscard]] bool is_lasso() const { return l1_ > 0; }
  /// A column's L2 strength.
  [[nodiscard]] double penalty(std::size_t column) const { return penalties_[column]; }
  /// The penalty's curvature between two outputs, per unit of strength. The classes' common shift is integrated out.
  [[nodiscard]] double coupling(std::size_t k, std::size_t l) const {
    return (k == l ? 1 : 0) - (width_ > 1 ? 1 / static_cast<double>(width_ + 1) : 0);
  }
  /// Whether a column's penalty is nothing beside what the rows say of it.
  [[nodiscard]] bool is_free(std::size_t column) const;
  /// out += the penalty's Hessian times these parameters.
  void add_penalty(ConstSpan parameters, Span out) const;
  [[nodiscard]] double penalty_at(ConstSpan parameters) const;
  [[nodiscard]] Interval limits(std::size_t i) const;

  /// They give the model's margins. Where a curve's functions are redundant, their penalty may not be the least.
  [[nodiscard]] Buffer<double> parameters_of_model() const;
  /// The objective in the user's units at the model's own weights, given the mean loss. Not for curves or pairs.
  [[nodiscard]] double objective_of_model(double loss) const;
  /// The same at these parameters, without any L1 part.
  [[nodiscard]] double objective_at(ConstSpan parameters, double loss) const;
  [[nodiscard]] Model model_of(ConstSpan parameters) const;

 private:
  void recover_functions(std::size_t shape, Span weights) const;

  const Model& model_;
  ShapedData shaped_;
  Dataset data_;
  FitOptions options_;
  Problem problem_;
  std::size_t width_;
  double l1_ = 0;
  Buffer<double> penalties_;
};

}  // namespace sparsefit
