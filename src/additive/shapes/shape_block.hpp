#pragma once

#include "additive/shapes/placed_axis.hpp"
#include "design/gram.hpp"

namespace sparsefit {

/// The functions of some curves and pairs, as columns. A product first turns their weights into values at the knots, so
/// a row touches two numbers per curve, and at most four per pair.
class ShapeBlock final : public ComputedColumns {
 public:
  ShapeBlock(std::vector<Shape> shapes, std::size_t rows);

  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }
  /// The first column of a shape, or the end of the last.
  [[nodiscard]] std::size_t start_of(std::size_t shape) const { return starts_[shape]; }
  [[nodiscard]] std::size_t size() const override { return starts_.back(); }
  /// Of a product, in entries of a sparse matrix.
  [[nodiscard]] std::uint64_t work() const;

  void add_forward(const double* table, std::size_t width, double* out) const override;
  void backward(const double* row_values, std::size_t width, bool squared, double* out) const override;

  /// The values at one shape's knots, in the order of its features. Its weights are `stride` apart.
  [[nodiscard]] std::vector<double> tabulate(std::size_t shape, const double* weights, std::size_t stride) const;

 private:
  std::vector<Shape> shapes_;
  std::size_t rows_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> grid_starts_{0};
};

/// Writes rows of some of those columns densely.
class ShapeRowWriter {
 public:
  /// The columns ascend, and count from the block's first. The block must outlive this.
  ShapeRowWriter(const ShapeBlock& block, std::span<const GramColumn> columns);

  void operator()(std::size_t row, float* out, double factor) const { write(row, out, factor); }
  void operator()(std::size_t row, double* out, double factor) const { write(row, out, factor); }

 private:
  struct Function {
    std::size_t across, along;
    double scale, centre;
  };
  struct Group {
    const Shape* shape;
    std::size_t across = 0, along = 0;  ///< how many of each axis's functions it needs
    std::vector<Function> functions = {};
  };

  template <class T>
  void write(std::size_t row, T* out, double factor) const;

  std::vector<Group> groups_;
};

}  // namespace sparsefit
