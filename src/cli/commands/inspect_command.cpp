#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "experiment/training/training.hpp"
#include "io/model/feature_names.hpp"
#include "io/model/model_file.hpp"
#include "io/rows/dataset_reader.hpp"

namespace sparsefit {
namespace {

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
  for (const double label : data.labels) ++counts[labels.index_of(label)];
  if (counts.size() > top && std::ranges::max(counts) == 1) return;  // a regression target: nothing is frequent
  if (counts.size() > top) {
    const auto rarest = std::ranges::min_element(counts);
    facts["labels_listed"] = top;
    facts["rarest_label"] = labels.distinct[static_cast<std::size_t>(rarest - counts.begin())].spelling;
    facts["rarest_label_rows"] = *rarest;
  }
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

/// The output that --class names, if it is given.
std::optional<std::size_t> chosen_output(const Model& model, const std::string& label) {
  if (label.empty()) return std::nullopt;
  if (model.outputs() == 1) throw UsageError("--class needs a model of more than two classes. Leave it out.");
  for (std::size_t k = 0; k < model.outputs(); ++k) {
    if (same_label(model.classes[k], label)) return k;
  }
  throw UsageError(
      fmt::format("--class: the model has no class {}. Choose from {}.", quote(label), listed(model.classes)));
}

Json describe_model(const Model& model, const Settings& settings, Observer& observer) {
  const FeatureNames names(settings.feature_names, model, observer);
  const auto output = chosen_output(model, settings.only_class);
  Json facts{{"kind", "model"}, {"loss", traits_of(model.loss).name}};
  if (model.is_classifier()) facts["classes"] = model.classes;
  if (model.classes.size() == 2) facts["positive_class"] = model.classes[model.positive_class];
  facts.update({{"features", model.features.size()},
                {"nonzero_weights", model.nonzero_weights()},
                {"intercept", model.intercept},
                {"training", Json::parse(model.training)},
                {"largest_weights", Json::array()}});
  const auto size_of = [&](std::size_t at) {
    return output && at % model.outputs() != *output ? 0 : std::fabs(model.weights[at]);
  };
  for (const std::size_t at : best_positions(model.weights.size(), static_cast<std::size_t>(settings.top), size_of)) {
    if (size_of(at) == 0) break;
    Json entry{{"feature", id_to_json(model.features[at / model.outputs()])}};
    if (names.given()) entry["name"] = names[model.features[at / model.outputs()]];
    if (model.outputs() > 1) entry["class"] = model.classes[at % model.outputs()];
    entry["weight"] = model.weights[at];
    facts["largest_weights"].push_back(entry);
  }
  return facts;
}

}  // namespace

int inspect_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const auto& paths = invocation.operands;
  const auto top = static_cast<std::size_t>(settings.top);
  const bool is_model = looks_like_model(paths[0]);
  if (is_model && paths.size() > 1) throw UsageError("inspect takes one model, or data files. Name the model alone.");
  const Json facts = is_model ? describe_model(read_model(paths[0]), settings, console)
                              : describe_data(read_dataset(paths, read_options(settings), console), top);
  console.clear_progress();
  settings.json ? print_json(facts) : print(format_facts(facts));
  return kDone;
}

}  // namespace sparsefit
