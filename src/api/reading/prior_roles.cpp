#include "api/reading/prior_roles.hpp"

#include <fmt/format.h>

#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

void check_new_duties(const Model& prior, const TableOptions& table) {
  if (!prior.encoding) return;
  const Encoding& old = *prior.encoding;
  const auto given = table_request(table).duties;
  for (std::size_t duty = 0; duty < given.size(); ++duty) {
    const std::string name = name_key(given[duty]);
    const auto gives_features = [&](const Column& column) {
      return column.role != Role::ignored && folded(column.name) == name;
    };
    if (name == folded(old.duties[duty]) || std::ranges::none_of(old.columns, gives_features)) continue;
    throw UsageError(
        fmt::format("the column {} gives features in the prior, so it cannot become the {}. Name another, or train "
                    "without ‹prior›.",
                    quote(given[duty]), kDutyNames[duty]));
  }
  for (const auto& [added, carried] : {std::pair(kOffset, kExposure), {kExposure, kOffset}}) {
    if (given[added].empty() || !old.duties[added].empty() || old.duties[carried].empty() || !given[carried].empty())
      continue;
    throw UsageError(
        fmt::format("‹{0}_column› would be added to the prior's {1} column {2}. Leave it out, or pass ‹{1}_column› too "
                    "if both are meant.",
                    kDutyNames[added], kDutyNames[carried], quote(old.duties[carried])));
  }
}

void check_roles_are_filled(Cluster& cluster, const DataOptions& options, const Dataset& data) {
  const Model& prior = *options.prior;
  if (prior.has_offsets && !data.has_offsets && !options.no_offsets)
    throw UsageError(
        "the prior was trained with offsets, but these rows have none. Pass ‹offsets› FILE, or ‹no_offsets› to take "
        "them as 0.");
  if (!prior.encoding) return;
  for (const auto& [duty, is_filled] : {std::pair(kWeight, !data.weights.empty()), {kGroup, !data.groups.empty()}}) {
    if (prior.encoding->duties[duty].empty() || cluster.any(is_filled)) continue;
    throw InputError(
        fmt::format("{0}: the rows lack the prior's {1} column {2}. Add it, or name another with ‹{1}_column›.",
                    data.name, kDutyNames[duty], quote(prior.encoding->duties[duty])));
  }
}

}  // namespace sparsefit
