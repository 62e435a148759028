#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>

#include "backend/backend.hpp"

namespace sparsefit {

/// The loss's Hessian in the solvers' coordinates, for rows with this curvature (in host memory).
struct LossCurvature {
  const TrainingRows& rows;
  const double* scale;
  const double* centre;
  std::span<const double> curvature;
  const std::function<bool()>& is_due;  ///< once it is true on any rank, the call throws CutShort

  /// An upper triangular R with RᵀR = Hessian + startᵀ · start, by Householder QR of a block of rows at a time.
  [[nodiscard]] Eigen::MatrixXd triangular_factor(const Eigen::MatrixXd& start) const;
};

}  // namespace sparsefit
