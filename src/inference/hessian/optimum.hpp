#pragma once

#include "inference/hessian/information.hpp"
#include "inference/restated/term_layout.hpp"

namespace sparsefit {

/// A fit's parameters, with the Hessian there. A solver's tolerance leaves them about three digits, so Newton's method
/// adds the rest. On its way it finds what is separated.
class Optimum {
 public:
  /// The rows are at these parameters, and move with them.
  Optimum(const RestatedFit& fit, const TermLayout& terms, const ColumnLayout& layout, RowLikelihood& rows,
          Buffer<double> parameters);

  void polish();
  /// Factors the Hessian, with the observed or the expected curvature, and with the parameters at a limit held.
  void factor(bool expects_curvature);
  /// After that: moves the redundant columns' weights to those that stand in for them.
  void zero_redundant();

  [[nodiscard]] ConstSpan parameters() const { return parameters_; }
  [[nodiscard]] Information& information() { return information_; }
  [[nodiscard]] bool is_at_limit(std::size_t i) const { return fit_.limits(i).is_end(parameters_[i]); }
  [[nodiscard]] bool is_separating(std::size_t column) const { return is_separating_[column] != 0; }
  /// A random direction in which the objective is level. The rows fix a sum of parameters only if it does not change
  /// along this. Each entry is about 1 over its column's size.
  [[nodiscard]] Buffer<double> level_direction();
  [[nodiscard]] double size_of(std::size_t column) const;

 private:
  [[nodiscard]] Buffer<double> multiply(ConstSpan direction);
  /// H⁻¹ · pull by conjugate gradients, for which an earlier factor will do. Flagged parameters stay.
  [[nodiscard]] Buffer<double> solve(Buffer<double> pull, std::span<const std::uint8_t> stays);
  [[nodiscard]] Buffer<double> newton_step();
  [[nodiscard]] bool takes_part(ConstSpan step, std::size_t i) const;
  void flag_separating(ConstSpan step);
  [[nodiscard]] bool separates(ConstSpan step, ConstSpan change);
  /// Returns the largest change of a margin.
  double take(Buffer<double> step, Buffer<double> change);
  void renew();

  const RestatedFit& fit_;
  RowLikelihood& rows_;
  Information information_;
  Buffer<double> parameters_;
  Buffer<std::uint8_t> is_held_, is_separating_;
  bool is_rough_;            ///< there are curves or pairs, whose errors need no more than two digits
  double drift_ = INFINITY;  ///< how far the margins have moved since the Hessian was summed
};

}  // namespace sparsefit
