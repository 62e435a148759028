#pragma once

#include "data/dataset.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {

/// Finds where rows lie on an axis, from their features.
class AxisReader {
 public:
  /// The axis must outlive this.
  AxisReader(const Encoding& encoding, const ShapeAxis& axis);

  /// The ids ascend. Empty for a missing number, and for a level that the axis lacks.
  [[nodiscard]] std::optional<AxisSpot> read(std::span<const std::uint64_t> ids, const double* values) const;

  /// The id of a number's value, and then those that mark it as missing; or the ids of a whole category or date.
  IdRange source;
  std::vector<std::uint8_t> places;  ///< for levels: per id of those, its place on the axis, or the axis's size

 private:
  std::span<const double> knots_;
  std::size_t size_;
};

/// Derives the features of a model's curves and pairs from its others. So it needs no cells, and serves converted files
/// and rows that were read before the model was made.
class ShapeFeatures {
 public:
  /// The encoding, which may be null, must outlive this.
  explicit ShapeFeatures(const Encoding* encoding);

  /// Appends them to each of these rows, whose ids ascend. False if the model has none.
  bool add_to(Buffer<std::uint64_t>& offsets, Buffer<std::uint64_t>& ids, Buffer<double>& values) const;
  /// Whether the model has some that are not among the data's columns.
  [[nodiscard]] bool are_lacking_in(const Dataset& data) const;
  /// Replaces the ids and values by a row of the data, in ascending order, with any features that it lacks.
  void read_row(const Dataset& data, std::size_t row, Buffer<std::uint64_t>& ids, Buffer<double>& values) const;

 private:
  struct Shape {
    std::uint64_t first_id;
    std::size_t stride;
    std::vector<AxisReader> axes;
  };

  /// For the row that starts at `first`, and is the last so far.
  void extend_row(std::size_t first, Buffer<std::uint64_t>& ids, Buffer<double>& values) const;

  std::vector<Shape> shapes_;
};

}  // namespace sparsefit
