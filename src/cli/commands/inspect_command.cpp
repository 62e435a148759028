#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cells/cell_match.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/option_effects.hpp"
#include "io/model/feature_names.hpp"
#include "io/model/model_file.hpp"
#include "io/model/term_listing.hpp"
#include "io/model/training_record.hpp"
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
  if (data.is_multilabel())
    facts["labels_per_row"] = static_cast<double>(data.labels.size()) / static_cast<double>(data.matrix.rows);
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

void describe_columns(const Encoding* encoding, Json& facts) {
  if (encoding == nullptr) return;
  for (const auto& [name, role, detail] : summarise_columns(*encoding))
    facts["columns"].push_back({{"name", name}, {"role", role}, {"detail", detail}});
}

/// The listing has a line per column, so the log need not.
class WarningsOnly final : public Observer {
 public:
  explicit WarningsOnly(Observer& inner) : inner_(inner) {}
  void warn(std::string_view message) override { inner_.warn(message); }
  void reading(std::uint64_t bytes, std::uint64_t rows) override { inner_.reading(bytes, rows); }

 private:
  Observer& inner_;
};

Json describe_data(const std::vector<std::string>& paths, const Settings& settings, Observer& observer) {
  if (!settings.only_class.empty() || !settings.reading.feature_names.empty())
    throw UsageError("--class and --feature-names are for a model, but this is data. Leave them out.");
  WarningsOnly warnings(observer);
  ReadOptions options = plan_reading(paths, options_to_learn(paths, settings), warnings);
  options.is_for_fit = false;
  const Dataset data = read_dataset(paths, options, observer);
  const Design& matrix = data.matrix;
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
  if (const std::string left_out = describe_left_out(options.table.left_out); !left_out.empty())
    facts["left_out"] = left_out;
  describe_columns(options.table.encoding.get(), facts);
  describe_labels(data, static_cast<std::size_t>(settings.top), facts);
  return facts;
}

/// The output that --class names, if it is given.
std::optional<std::size_t> chosen_output(const Model& model, const std::string& label) {
  if (label.empty()) return std::nullopt;
  if (!model.is_classifier() || model.has_two_classes())
    throw UsageError("--class needs a model of more than two classes. Leave it out.");
  if (const auto output = find_spelling(model.classes, label)) return output;
  throw UsageError(
      fmt::format("--class: the model has no class {}. Choose from {}.", quote(label), listed(model.classes)));
}

Json describe_model(const Model& model, const Settings& settings, Observer& observer) {
  refuse_options_of_data(settings);
  const FeatureNames names(settings.reading.feature_names, model, observer);
  const auto output = chosen_output(model, settings.only_class);
  const LossTraits loss = traits_of(model.loss);
  Json facts{{"kind", "model"}, {"loss", loss.name}};
  if (loss.has_shares) facts["shares"] = true;
  if (!loss.parameter.empty()) facts[std::string(loss.parameter)] = loss.parameter_value;
  if (model.scheme != Scheme::single) facts["scheme"] = name_of(model.scheme);
  if (model.has_offsets) facts["offsets"] = true;
  if (model.is_classifier()) facts["classes"] = model.classes;
  if (model.has_two_classes()) facts["positive_class"] = model.classes[model.positive_class];
  facts.update({{"features", model.features.size()},
                {"nonzero_weights", model.nonzero_weights()},
                {"intercept", model.intercept},
                {"training", parse_json(model.training)}});
  if (facts["training"].is_object()) facts["training"].erase("means");
  describe_columns(model.encoding.get(), facts);
  const TermEffects effects = effects_in(model);
  const bool has_effects = !effects.spreads.empty();
  if (has_effects) {
    for (const char* key : {"importance", "spreads", "penalties"}) facts["training"].erase(key);
    Json& terms = facts["terms"] = terms_to_json(*model.encoding, effects, penalties_in(model));
    for (Json& term : terms) term.erase("parts");
    if (std::cmp_greater(terms.size(), settings.top)) terms.erase(terms.begin() + settings.top, terms.end());
  }
  facts["largest_weights"] = Json::array();
  std::set<std::tuple<double, std::uint64_t, std::size_t, double>> largest;
  model.for_each_weight([&](std::size_t position, std::size_t k, double weight) {
    const bool is_full = std::cmp_equal(largest.size(), settings.top);
    const double effect =
        std::fabs(weight) * (has_effects ? effects.spread_of(*model.encoding, model.features[position]) : 1);
    if (output.value_or(k) != k || (is_full && (largest.empty() || -effect > std::get<0>(*largest.rbegin())))) return;
    largest.emplace(-effect, model.features[position], k, weight);
    if (is_full) largest.erase(std::prev(largest.end()));
  });
  for (const auto& [order, id, k, weight] : largest) {
    Json entry{{"feature", id_to_json(id)}};
    if (names.given()) entry["name"] = names[id];
    if (model.is_classifier() && !model.has_two_classes()) entry["class"] = model.classes[k];
    entry["weight"] = weight;
    if (has_effects) entry["effect"] = -order;
    facts["largest_weights"].push_back(entry);
  }
  return facts;
}

}  // namespace

int inspect_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const auto& paths = invocation.operands;
  const bool is_model = looks_like_model(paths[0]);
  if (is_model && paths.size() > 1) throw UsageError("inspect takes one model, or data files. Name the model alone.");
  const Json facts =
      is_model ? describe_model(read_model(paths[0]), settings, console) : describe_data(paths, settings, console);
  console.clear_progress();
  settings.json ? print_json(facts) : print(format_facts(facts));
  return kDone;
}

}  // namespace sparsefit
