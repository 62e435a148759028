#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

/// The host's version of CoordinateFacts: centred features, scaled so that the Hessian's diagonal is near 1.
struct Coordinates {
  Buffer<double> scale;
  Buffer<double> centre;
  Buffer<double> l1;
  Buffer<double> l2;
  Buffer<double> lower = {};  ///< with `upper`, empty without limits
  Buffer<double> upper = {};
  double negligible_l1 = 0;
  double negligible_l2 = 0;
  std::size_t free_features = 0;  ///< that can move, and have no penalty beyond those
  double column_norm = 0;         ///< the largest root mean square that a scaled column can have
  double curvature_share = 1;     ///< how much of the loss's diagonal a preconditioner takes in
};

Coordinates make_coordinates(const Problem& problem, const Penalty& penalty);

}  // namespace sparsefit
