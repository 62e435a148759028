#pragma once

#include "linalg/symmetric_matrix.hpp"
#include "objective/objective.hpp"
#include "objective/preconditioners/field_layout.hpp"

namespace sparsefit {

/// Of a core that is only the constant column. Without an intercept, it still ties the fields' sums to each other; that
/// leaves conjugate gradients one wrong direction instead of one per field.
inline double constant_scale(const CoordinateFacts& at) {
  return at.scale[at.features] > 0 ? at.scale[at.features] : 1;
}

/// The block B of the Hessian between one large field and the core, in scaled columns that are not centred.
class FieldCoupling {
 public:
  /// `totals` is Xᵀ · curvatures, which is all of B if the core is only the intercept.
  FieldCoupling(const Objective& objective, const FieldLayout& layout, const Field& field, ConstSpan curvatures,
                const std::function<double(std::uint32_t)>& totals);

  /// sum −= Bᵀ · diag(factors) · B, with a factor per level, over these ascending places in the core.
  void subtract_square(ConstSpan factors, std::span<const std::uint32_t> kept, SymmetricMatrix& sum) const;
  /// A row per level, and a column per place in the core.
  [[nodiscard]] SparseView matrix() const { return matrix_.view(); }

 private:
  SparseMatrix matrix_;
};

}  // namespace sparsefit
