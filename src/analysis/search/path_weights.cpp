#include "analysis/search/path_weights.hpp"

#include <fmt/format.h>

#include "analysis/search/fold_scores.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

/// As many lines as a chart can tell apart.
constexpr std::size_t kMostTraced = 12;
constexpr std::size_t kBytesPerWrite = std::size_t{1} << 20;

/// Calls visit(point, model) at each penalty. False if a signal cut that short.
bool walk(const Context& context, const Dataset& data, const FitOptions& options, bool is_loose, const ScoredPath& path,
          const std::function<void(std::size_t, const Model&)>& visit) {
  const Folds none{Buffer<std::int16_t>(data.matrix.rows, -1), 1};
  const auto pass_on = [&](const FoldFit& fit, const HeldOutRows& /*rows*/) { visit(fit.point, fit.model()); };
  FoldScorer scorer({context.silenced(), data, options, none.list(data), is_loose}, "loss");
  return scorer.follow(path.penalties(), pass_on).size() == path.values.size();
}

}  // namespace

std::vector<WeightCourse> trace_weights(const Context& context, const Dataset& data, const FitOptions& options,
                                        const ScoredPath& path, const Model& chosen, const FeatureNames& names) {
  const auto trainer = make_trainer(context.silenced(), data, options);
  const Problem& problem = trainer->problem();
  std::vector<std::tuple<double, std::uint64_t, std::size_t>> traced;
  chosen.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const auto column = data.features.column_of(chosen.features[position]);
    if (!column) return;  // such as a curve's knot
    traced.emplace_back(-std::fabs(weight) * std::sqrt(problem.square(*column)), chosen.features[position], output);
  });
  const auto cut = traced.begin() + static_cast<std::ptrdiff_t>(std::min(kMostTraced, traced.size()));
  std::ranges::partial_sort(traced, cut);
  traced.erase(cut, traced.end());
  if (traced.empty()) return {};

  std::vector<WeightCourse> courses;
  for (const auto& [effect, id, output] : traced) {
    const std::string name = names[id].empty() ? fmt::format("feature {}", id) : names[id];
    courses.push_back({name + (chosen.outputs() > 1 ? ", class " + chosen.classes[output] : ""),
                       std::vector<double>(path.values.size())});
  }
  const bool is_whole = walk(context, data, options, true, path, [&](std::size_t point, const Model& model) {
    for (std::size_t at = 0; at < traced.size(); ++at)
      courses[at].weights[point] = model.weight(std::get<1>(traced[at]), std::get<2>(traced[at]));
  });
  return is_whole ? courses : std::vector<WeightCourse>();
}

bool write_path_weights(const Context& context, const Dataset& data, const FitOptions& options,
                        const CrossValidation& search, const Model& chosen, const FeatureNames& names, bool verbatim,
                        OutputFile& file) {
  const bool has_classes = chosen.is_classifier() && !chosen.has_two_classes();
  std::string text;
  const auto add_line = [&](std::string value, std::string ratio, std::string feature, std::string name,
                            std::string label, std::string weight) {
    std::vector<std::string> cells{std::move(value)};
    if (search.has_ratios) cells.push_back(std::move(ratio));
    cells.push_back(std::move(feature));
    if (names.given()) cells.push_back(std::move(name));
    if (has_classes) cells.push_back(std::move(label));
    cells.push_back(std::move(weight));
    text += csv_line(cells, verbatim);
    if (text.size() >= kBytesPerWrite) file.write(std::exchange(text, {}));
  };
  add_line(std::string(name_of(search.path().key)), "l1_ratio", "feature", "name", "class", "weight");
  for (const ScoredPath& path : search.paths) {
    const auto write = [&](std::size_t point, const Model& model) {
      const auto add = [&](std::string feature, std::string name, std::size_t output, double weight) {
        add_line(fmt::to_string(path.values[point]), fmt::to_string(path.base.l1_ratio), std::move(feature),
                 std::move(name), has_classes ? model.classes[output] : "", fmt::to_string(weight));
      };
      for (std::size_t k = 0; k < model.outputs(); ++k) add("intercept", "", k, model.intercept[k]);
      model.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
        add(std::to_string(model.features[position]), names[model.features[position]], output, weight);
      });
    };
    if (!walk(context, data, options, false, path, write)) return false;
  }
  file.write(text);
  return true;
}

}  // namespace sparsefit
