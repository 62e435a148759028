#pragma once

#include "inference/errors/uncertainty.hpp"
#include "inference/hessian/optimum.hpp"
#include "inference/summary/summary.hpp"

namespace sparsefit {

/// Fills in a summary's terms, coefficients and shapes with the estimates of a model.
void list_effects(const RestatedFit& fit, const TermLayout& terms, const Model& estimates, Summary& summary);

/// Gives every one of those this reason for having no error.
void withhold_errors(std::string_view reason, Summary& summary);

/// All that errors are made of.
struct Evidence {
  const RestatedFit& fit;
  const TermLayout& terms;
  Optimum& optimum;
  const Uncertainty& uncertainty;
  const Sandwich* sandwich;  ///< null for model errors
  double freedom;            ///< of Student's distribution; infinite for the normal one
};

/// Adds errors, intervals and tests to what list_effects gave, or the reasons why there are none.
void add_errors(const Evidence& evidence, Summary& summary);

}  // namespace sparsefit
