#pragma once

#include "backend/cpu/dense/symmetric_matrix.hpp"
#include "objective/objective.hpp"
#include "objective/preconditioners/field_layout.hpp"

namespace sparsefit {

/// The block B of the Hessian between one large field and the core, in scaled columns that are not centred.
class FieldCoupling {
 public:
  /// `totals` is Xᵀ · curvatures, which is all of B if the core is only the intercept.
  FieldCoupling(const Objective& objective, const FieldLayout& layout, const Field& field, ConstSpan curvatures,
                const std::function<double(std::uint32_t)>& totals);

  /// sum −= Bᵀ · diag(factors) · B, with a factor per level.
  void subtract_square(ConstSpan factors, cpu::SymmetricMatrix& sum) const;
  /// A row per level, and a column per place in the core.
  [[nodiscard]] SparseView matrix() const { return matrix_.view(); }

 private:
  SparseMatrix matrix_;
};

}  // namespace sparsefit
