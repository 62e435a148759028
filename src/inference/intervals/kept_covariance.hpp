#pragma once

#include "inference/summary/summariser.hpp"
#include "model/fit_summary.hpp"

namespace sparsefit {

/// Unless it is asked for, a model keeps a covariance of no more numbers than this.
constexpr std::size_t kMostUnaskedNumbers = 150'000;

struct FitErrors {
  std::shared_ptr<const Covariance> covariance;
  std::vector<LearntPenalty> terms;  ///< each with the fit's L2 strength, and its degrees of freedom
};

/// The model errors of a fit that has just ended on these rows. Empty if it has none or, unless `is_asked`, if they are
/// too many or would take long beside reading the rows.
FitErrors errors_of_fit(const Context& context, const Model& model, const FittedRows& rows, bool is_asked);

}  // namespace sparsefit
