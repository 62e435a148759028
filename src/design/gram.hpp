#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "design/design.hpp"
#include "linalg/symmetric_matrix.hpp"

namespace sparsefit {

/// It enters a Gram matrix as scale · (x − centre).
struct GramColumn {
  std::uint32_t index;  ///< one past the matrix's columns stands for x = 1
  double scale = 1;
  double centre = 0;
  double fill = 1;  ///< about the share of the rows that have it, which affects only the speed
};

enum class Precision : bool { floats, doubles };

/// The rows that count, and how.
struct GramRows {
  std::span<const double> weights;  ///< per row, from 0 up; a row of weight 0 is not read
  Precision precision = Precision::doubles;
  std::function<bool()> is_due = [] { return false; };  ///< asked now and then; once it is true, there is no result
};

/// Σ weight · x xᵀ over these columns, in parallel. The well-filled columns go through dense products, each other entry
/// adds a multiple of those, and the other entries meet pair by pair.
std::optional<SymmetricMatrix> gram(const Design& matrix, std::span<const GramColumn> columns, const GramRows& rows);

/// The same for rows y of this size that are made up: `write(row, y, root of the weight)` fills one.
std::optional<SymmetricMatrix> gram(std::size_t size, const GramRows& rows,
                                    const std::function<void(std::size_t, double*, double)>& write);

/// The same in single precision.
std::optional<SymmetricMatrix> gram_of_floats(std::size_t size, const GramRows& rows,
                                              const std::function<void(std::size_t, float*, double)>& write);

/// The products of these rows with each other, over these columns. There is no result once `is_due`.
std::optional<SymmetricMatrix> row_products(const Design& matrix, std::span<const std::uint64_t> rows,
                                            std::span<const GramColumn> columns, const std::function<bool()>& is_due);

/// Per row, in the unit of kSparseEntryCost: of so many columns by dense products, and of so many entries by pairs.
double panel_cost(double columns, Precision precision);
double pairs_cost(double entries);

/// The weights of about `wanted` rows, drawn in proportion to weight times size and raised to match. The others get 0.
/// Without `sizes`, all are 1.
Buffer<double> draw_rows(std::span<const double> weights, std::span<const double> sizes, double wanted);

/// Per row, 1 + Σ (scale · x)².
Buffer<double> squared_row_norms(const Design& matrix, const double* scale);

/// Per column, its place among these; or their number if it is not among them.
Buffer<std::uint32_t> places_of(std::span<const std::uint32_t> chosen, std::size_t columns);

/// Writes rows of some columns densely.
class RowWriter {
 public:
  /// The matrix must outlive this.
  RowWriter(const Blocks& matrix, std::span<const GramColumn> columns);

  template <class T>
  void operator()(std::size_t row, T* __restrict out, double factor) const {
    for (std::size_t at = is_leading_ ? cells_.size() : 0; at < absent_.size(); ++at)
      out[at] = static_cast<T>(factor * absent_[at]);
    matrix_.dense.with_row(row, [&](const auto* cells) {
      const auto write = [&](std::size_t at, double cell) {
        out[at] = static_cast<T>(factor * (absent_[at] + scales_[at] * (cell - shifts_[at])));
      };
      if (is_leading_) {
        for (std::size_t at = 0; at < cells_.size(); ++at) write(at, cells[at]);
      } else {
        for (const auto& [place, offset] : cells_) write(place, cells[offset]);
      }
    });
    if (places_.empty()) return;
    matrix_.for_each_scattered(row, [&](std::uint32_t column, double value) {
      const std::size_t at = places_[column];
      if (at < absent_.size()) out[at] = static_cast<T>(factor * (absent_[at] + scales_[at] * value));
    });
  }

 private:
  const Blocks& matrix_;
  std::vector<double> absent_, scales_, shifts_;            ///< per chosen column
  std::vector<std::pair<std::size_t, std::size_t>> cells_;  ///< for dense ones, the place here and the offset in a row
  bool is_leading_ = true;                                  ///< both of those count 0, 1, 2 and so on
  Buffer<std::uint32_t> places_;                            ///< empty if no column is outside the dense block
};

}  // namespace sparsefit
