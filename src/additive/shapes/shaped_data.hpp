#pragma once

#include "additive/shapes/shape_block.hpp"
#include "model/model.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// A fit's functions have the ids from here on, beyond those of any model.
constexpr std::uint64_t kFirstFunctionId = std::uint64_t{1} << 40;
/// A penalty factor that holds a weight where the prior has it.
constexpr double kHoldingFactor = 1e100;

/// The rows of a table with the functions of some curves and pairs as further columns. A curve replaces its number.
class ShapedData {
 public:
  /// The encoding may be null if there are no shapes. Data that was read for a prior with shapes must get just those.
  ShapedData(const Dataset& plain, std::shared_ptr<const Encoding> encoding, std::vector<Shape> shapes);

  [[nodiscard]] const ShapeBlock& block() const { return *block_; }
  [[nodiscard]] const Encoding* encoding() const { return encoding_.get(); }
  /// The place that a shape has among the model's terms.
  [[nodiscard]] std::size_t term_of(std::size_t shape) const;
  /// The same rows with more pairs after these shapes.
  [[nodiscard]] ShapedData with_pairs(std::span<const Shape> pairs) const;

  /// With computed columns, which suit only solvers that need nothing but products.
  [[nodiscard]] Dataset banded() const;
  /// With dense ones, which suit all. Throws InputError if they take more than so many bytes.
  [[nodiscard]] Dataset written_out(std::uint64_t memory) const;
  /// The options that mean for those columns what these mean for the table.
  [[nodiscard]] FitOptions translate(FitOptions options) const;

  /// The model with the shapes in its encoding, and with their values at the knots in place of the functions' weights.
  [[nodiscard]] Model tabulate(const Model& fitted) const;

 private:
  /// With columns for the functions, which have no entries yet.
  [[nodiscard]] Dataset widened() const;
  void add_limits(std::size_t shape, FeatureRules& rules) const;

  std::shared_ptr<const Encoding> encoding_;
  std::shared_ptr<const ShapeBlock> block_;
  std::vector<std::uint64_t> replaced_;  ///< the ids of the curves' numbers, ascending
  Dataset rest_;                         ///< in which those have no entries
};

}  // namespace sparsefit
