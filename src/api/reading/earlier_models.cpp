#include "api/reading/earlier_models.hpp"

#include <fmt/format.h>

#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

/// Features are matched by their names. Those that the encoding lacks get ids beyond its own.
Model renumbered(const Model& old, std::shared_ptr<const Encoding> encoding) {
  const std::vector<std::uint64_t> ids = old.encoding->ids_in(*encoding);
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t position = 0; position < old.features.size(); ++position) {
    const std::uint64_t id = old.features[position] - 1 < ids.size() ? ids[old.features[position] - 1] : 0;
    order.emplace_back(id != 0 ? id : encoding->levels.size() + 1 + position, position);
  }
  std::ranges::sort(order);
  Model model;
  std::tie(model.loss, model.classes, model.positive_class, model.intercept, model.scheme, model.has_offsets,
           model.name) =
      std::tie(old.loss, old.classes, old.positive_class, old.intercept, old.scheme, old.has_offsets, old.name);
  model.encoding = std::move(encoding);
  const std::size_t width = old.scheme == Scheme::single ? old.outputs() : 0;
  std::vector<std::uint32_t> new_position(order.size());
  for (const auto& [id, position] : order) {
    new_position[position] = static_cast<std::uint32_t>(model.features.size());
    model.features.push_back(id);
    model.weights.append({old.weights.data() + position * width, width});
  }
  for (const auto& [positions, values] : old.sparse_weights) {
    std::vector<std::pair<std::uint32_t, double>> pairs;
    pairs.reserve(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) pairs.emplace_back(new_position[positions[at]], values[at]);
    std::ranges::sort(pairs);
    SparseWeights& output = model.sparse_weights.emplace_back();
    for (const auto& [position, value] : pairs) {
      output.positions.push_back(position);
      output.values.push_back(value);
    }
  }
  return model;
}

}  // namespace

std::shared_ptr<const Model> aligned(std::shared_ptr<const Model> model,
                                     const std::shared_ptr<const Encoding>& encoding) {
  if (!model->encoding && !encoding) return model;
  if (!model->encoding || !encoding) {
    throw InputError(fmt::format(
        "{}: the model was trained on {}, so its features are not this data's. Use a model of the same kind of data.",
        model->name, encoding ? "libsvm data" : "a table"));
  }
  return std::make_shared<const Model>(renumbered(*model, encoding));
}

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
