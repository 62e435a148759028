#pragma once

#include "model/fit_summary.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// Several targets for the same rows. If they are classes, all have the data's.
struct TargetTable {
  std::span<const PenaltyOptions> penalties;  ///< per target
  std::span<const double> labels;             ///< rows × targets
  std::span<const double> weights = {};       ///< likewise; or empty, for the data's

  [[nodiscard]] std::size_t count() const { return penalties.size(); }
};

/// A fit per target, in place of the data's own labels. After a signal, some are left empty.
std::vector<Fit> fit_targets(const Context& context, const Dataset& data, const FitOptions& options,
                             const TargetTable& targets);

}  // namespace sparsefit
