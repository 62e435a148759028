#pragma once

#include "inference/hessian/column_layout.hpp"
#include "inference/hessian/sparse_sums.hpp"

namespace sparsefit {

/// A factored Hessian with its penalty. Over the core and the rest it is [A Bᵀ; B D], with a diagonal D and a sparse B.
/// Only the Schur complement S = A − Bᵀ D⁻¹ B is dense, so memory is linear in the levels.
///
/// A parameter's place is its column's times the width, plus its output.
class Information {
 public:
  Information(const RestatedFit& fit, const ColumnLayout& layout);

  /// Sums the rows and factors. A parameter whose flag is set does not move, and nor does one that is aliased: a
  /// combination of earlier ones.
  void renew(RowLikelihood& rows, std::span<const std::uint8_t> is_held);

  [[nodiscard]] const ColumnLayout& layout() const { return layout_; }
  [[nodiscard]] std::size_t core_size() const { return size_; }
  [[nodiscard]] std::size_t place_of(std::size_t i) const { return layout_.place_of(i / width_) * width_ + i % width_; }
  [[nodiscard]] bool moves(std::size_t i) const { return moves_[place_of(i)] != 0; }
  /// With the penalty.
  [[nodiscard]] double diagonal(std::size_t i) const { return diagonal_[place_of(i)]; }
  /// Of a level, counted from the first: its row of D⁻¹B, and its entry of D⁻¹. Both are zero if it does not move.
  [[nodiscard]] const SparseVector& coupling(std::size_t level) const { return couplings_[level]; }
  [[nodiscard]] double reciprocal(std::size_t at) const {
    return moves_[size_ + at] != 0 ? 1 / diagonal_[size_ + at] : 0;
  }

  /// x = H⁻¹ x, with zeros for what does not move.
  void solve(Span x);
  /// The upper triangle R with R Rᵀ = S⁻¹.
  [[nodiscard]] SymmetricMatrix inverse_root();
  /// Both triangles of S⁻¹, which is the core's block of H⁻¹.
  [[nodiscard]] SymmetricMatrix inverse();
  /// xᵀ (D − B A⁻¹ Bᵀ) x for a value per level. That matrix is the inverse of the levels' block of H⁻¹.
  [[nodiscard]] double levels_precision(ConstSpan x) const;

 private:
  void sum_core(const RowLikelihood& rows);
  void sum_outside(RowLikelihood& rows);
  void sum_levels(const RowLikelihood& rows);
  void sort_rows_by_level();
  void factor_without_aliases(const SymmetricMatrix& schur);
  /// Copies a matrix over the core, in which what does not move becomes a row of the identity.
  void write_moving(const SymmetricMatrix& from, double ridge, SymmetricMatrix& to) const;

  const RestatedFit& fit_;
  const ColumnLayout& layout_;
  std::size_t width_, size_;
  SymmetricMatrix core_, factor_;
  Buffer<double> diagonal_;     ///< per place
  Buffer<std::uint8_t> moves_;  ///< per place
  std::vector<SparseVector> couplings_;
  Buffer<std::uint64_t> level_starts_, rows_by_level_;
};

}  // namespace sparsefit
