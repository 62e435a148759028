#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/error.hpp"
#include "experiment/training.hpp"
#include "io/dataset_reader.hpp"
#include "io/feature_names.hpp"
#include "io/model_file.hpp"
#include "objective/targets.hpp"

namespace sparsefit {
namespace {

/// As in a model file, an id that a double cannot hold is a string.
Json id_to_json(std::uint64_t id) { return id > std::uint64_t{1} << 53 ? Json(std::to_string(id)) : Json(id); }

/// The `count` positions below `size` with the highest score, ties in ascending order.
template <class Score>
std::vector<std::size_t> best_positions(std::size_t size, std::size_t count, const Score& score) {
  std::vector<std::size_t> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  const auto middle = positions.begin() + static_cast<std::ptrdiff_t>(std::min(size, count));
  std::ranges::partial_sort(positions, middle, {}, [&](std::size_t at) { return std::pair(-score(at), at); });
  positions.erase(middle, positions.end());
  return positions;
}

void describe_labels(const Dataset& data, std::size_t top, Json& facts) {
  const LabelSet& labels = data.label_set;
  if (data.labels.empty()) return;
  facts["distinct_labels"] = labels.too_many ? Json() : Json(labels.distinct.size());
  if (!labels.words) {
    facts["min_label"] = std::ranges::min(data.labels);
    facts["max_label"] = std::ranges::max(data.labels);
  }
  if (!data.weights.empty()) facts["total_weight"] = std::accumulate(data.weights.begin(), data.weights.end(), 0.0);
  if (labels.too_many) return;
  std::vector<std::int64_t> counts(labels.distinct.size());
  for (const double label : data.labels) ++counts[class_index(labels, label)];
  if (counts.size() > top && std::ranges::max(counts) == 1) return;  // a regression target: nothing is frequent
  auto frequent = best_positions(counts.size(), top, [&](std::size_t k) { return counts[k]; });
  std::ranges::sort(frequent);
  for (const std::size_t k : frequent)
    facts["labels"].push_back({{"label", labels.distinct[k].spelling}, {"rows", counts[k]}});
}

Json describe_data(const Dataset& data, std::size_t top) {
  const SparseView& matrix = data.matrix;
  Json facts{{"kind", "data"}, {"rows", matrix.rows}, {"features", matrix.columns}, {"nonzeros", matrix.nonzeros()}};
  if (matrix.nonzeros() > 0) {
    const double per_row = static_cast<double>(matrix.nonzeros()) / static_cast<double>(matrix.rows);
    const FeatureSet& features = data.features;
    facts.update({{"density", per_row / static_cast<double>(matrix.columns)},
                  {"nonzeros_per_row", per_row},
                  {"min_id", id_to_json(features.ids[features.columns_by_id[0]])},
                  {"max_id", id_to_json(features.ids[features.columns_by_id[matrix.columns - 1]])},
                  {"min_value", data.range.lowest},
                  {"max_value", data.range.highest},
                  {"min_magnitude", data.range.least_magnitude}});
  }
  describe_labels(data, top, facts);
  return facts;
}

Json describe_model(const Model& model, const FeatureNames& names, std::size_t top) {
  Json facts{{"kind", "model"}, {"loss", model.is_classifier() ? "logistic" : "squared"}};
  if (model.is_classifier()) facts["classes"] = model.classes;
  if (model.classes.size() == 2) facts["positive_class"] = model.classes[model.positive_class];
  facts.update({{"features", model.features.size()},
                {"nonzero_weights", model.nonzero_weights()},
                {"intercept", model.intercept},
                {"training", Json::parse(model.training)},
                {"largest_weights", Json::array()}});
  const auto size_of = [&](std::size_t at) { return std::fabs(model.weights[at]); };
  for (const std::size_t at : best_positions(model.weights.size(), std::min(top, model.nonzero_weights()), size_of)) {
    Json entry{{"feature", id_to_json(model.features[at / model.outputs()])}};
    if (names.given()) entry["name"] = names[model.features[at / model.outputs()]];
    if (model.outputs() > 1) entry["class"] = model.classes[at % model.outputs()];
    entry["weight"] = model.weights[at];
    facts["largest_weights"].push_back(entry);
  }
  return facts;
}

/// Plain fields as one table, then each list of objects as a table of its own.
std::string format_facts(const Json& facts) {
  Table fields;
  std::string lists;
  for (const auto& [key, value] : facts.items()) {
    if (value.is_object()) {
      std::ranges::copy(field_rows(value), std::back_inserter(fields));
    } else if (!value.is_array()) {
      fields.push_back({key, format_value(value)});
    } else if (!value.empty() && value[0].is_object()) {
      Table list(1);
      for (const auto& column : value[0].items()) list[0].push_back(column.key());
      for (const Json& item : value)
        std::ranges::transform(item, std::back_inserter(list.emplace_back()), format_value);
      lists += '\n' + format_table(list);
    } else if (!value.empty()) {
      fields.push_back({key, ""});
      for (const Json& item : value) fields.back()[1] += format_value(item) + ' ';
    }
  }
  // The options repeat the loss.
  const auto first_loss = std::ranges::find(fields, "loss", [](const auto& row) { return row[0]; });
  if (first_loss != fields.end()) fields.erase(std::remove(first_loss + 1, fields.end(), *first_loss), fields.end());
  return format_table(fields) + lists;
}

}  // namespace

int inspect_command(const Invocation& invocation, Console& console) {
  const Settings& settings = invocation.settings;
  const auto& paths = invocation.operands;
  const auto top = static_cast<std::size_t>(settings.top);
  const bool is_model = looks_like_model(paths[0]);
  if (is_model && paths.size() > 1) throw UsageError("inspect takes one model, or data files. Name the model alone.");
  const Json facts = is_model ? describe_model(read_model(paths[0]), FeatureNames(settings.feature_names), top)
                              : describe_data(read_dataset(paths, read_options(settings), console), top);
  console.clear_progress();
  settings.json ? print_json(facts) : print(format_facts(facts));
  return kDone;
}

}  // namespace sparsefit
