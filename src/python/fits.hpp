#pragma once

#include "api/sparsefit.hpp"
#include "python/matrix_input.hpp"

namespace sparsefit::python {

struct Target {
  std::span<const double> labels, weights;
};

/// Every target is fitted with every config, each from the last. The targets share one copy of the matrix.
struct FitPlan {
  MatrixInput x;
  std::vector<Target> targets;
  std::span<const double> offsets;
  std::vector<std::string> configs;  ///< as JSON; they differ only in their penalties
  std::optional<Model> start;
};

/// Per target and config.
std::vector<std::vector<Fit>> fit_all(const Context& context, const FitPlan& plan);

}  // namespace sparsefit::python
