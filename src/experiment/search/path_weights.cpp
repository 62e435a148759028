#include "experiment/search/path_weights.hpp"

#include <fmt/format.h>

#include "experiment/search/path_fitter.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

/// As many lines as a chart can tell apart.
constexpr std::size_t kMostTraced = 12;
constexpr std::size_t kBytesPerWrite = std::size_t{1} << 20;

/// Calls visit(point, model) at each penalty. False if a signal cut that short.
template <class Visit>
bool walk(const Trainer& trainer, const TrainingData& data, const ScoredPath& path, const Visit& visit) {
  PathFitter fitter;
  for (const PathPoint& point : path.points) {
    if (fitter.fit_next(trainer, data, path.settings_at(point), point.value) == Status::interrupted) return false;
    visit(point, fitter.model(trainer));
  }
  return true;
}

}  // namespace

std::vector<WeightCourse> trace_weights(const Context& context, const TrainingData& data, const ScoredPath& path,
                                        const Model& chosen, const FeatureNames& names) {
  const Context silent = context.silenced();
  const auto trainer = make_trainer(silent, data.train, data.options(path.settings));
  const Problem& problem = trainer->problem();
  std::vector<std::tuple<double, std::uint64_t, std::size_t>> traced;
  chosen.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const auto column = data.train.features.column_of(chosen.features[position]);
    if (!column) return;
    const ColumnMoments& moments = problem.moments(*column);
    const double spread = std::sqrt(problem.has_intercept() ? moments.variance : moments.mean_square());
    traced.emplace_back(-std::fabs(weight) * spread, chosen.features[position], output);
  });
  const auto cut = traced.begin() + static_cast<std::ptrdiff_t>(std::min(kMostTraced, traced.size()));
  std::ranges::partial_sort(traced, cut);
  traced.erase(cut, traced.end());
  if (traced.empty()) return {};

  std::vector<WeightCourse> courses;
  for (const auto& [effect, id, output] : traced) {
    const std::string name = names[id].empty() ? fmt::format("feature {}", id) : names[id];
    courses.push_back({name + (chosen.outputs() > 1 ? ", class " + chosen.classes[output] : ""), {}});
  }
  walk(*trainer, data, path, [&](const PathPoint& /*point*/, const Model& model) {
    for (std::size_t at = 0; at < traced.size(); ++at)
      courses[at].weights.push_back(model.weight(std::get<1>(traced[at]), std::get<2>(traced[at])));
  });
  return courses;
}

bool write_path_weights(const Context& context, const TrainingData& data, const CrossValidation& search,
                        const Model& chosen, const FeatureNames& names, OutputFile& file) {
  const Context silent = context.silenced();
  const bool has_ratios = !search.path().settings.l1_ratios.empty();
  const bool has_classes = chosen.is_classifier() && !chosen.has_two_classes();
  std::string text;
  const auto add_line = [&](std::string value, std::string ratio, std::string feature, std::string name,
                            std::string label, std::string weight) {
    std::vector<std::string> cells{std::move(value)};
    if (has_ratios) cells.push_back(std::move(ratio));
    cells.push_back(std::move(feature));
    if (names.given()) cells.push_back(std::move(name));
    if (has_classes) cells.push_back(std::move(label));
    cells.push_back(std::move(weight));
    text += csv_line(cells, search.path().settings.verbatim);
    if (text.size() >= kBytesPerWrite) file.write(std::exchange(text, {}));
  };
  add_line(search.path().key, "l1_ratio", "feature", "name", "class", "weight");
  for (ScoredPath path : search.paths) {
    path.settings.given.emplace("tol");
    const auto write = [&](const PathPoint& point, const Model& model) {
      const auto add = [&](std::string feature, std::string name, std::size_t output, double weight) {
        add_line(fmt::to_string(point.value), fmt::to_string(path.settings.l1_ratio), std::move(feature),
                 std::move(name), has_classes ? model.classes[output] : "", fmt::to_string(weight));
      };
      for (std::size_t k = 0; k < model.outputs(); ++k) add("intercept", "", k, model.intercept[k]);
      model.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
        add(std::to_string(model.features[position]), names[model.features[position]], output, weight);
      });
    };
    if (!walk(*make_trainer(silent, data.train, data.options(path.settings)), data, path, write)) return false;
  }
  file.write(text);
  return true;
}

}  // namespace sparsefit
