#include "cli/reports/effect_views.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostDrawnTerms = 60;
constexpr std::size_t kMostDrawnLevels = 24;
constexpr std::size_t kMostDrawnOutputs = 8;
/// A pair with so few levels on one axis gets a line for each.
constexpr std::size_t kMostPairLines = 6;
/// A chart of a curve leaves out an end that holds under this share of the rows and takes most of the width.
constexpr double kThinShare = 0.01;

class EffectDrawer {
 public:
  EffectDrawer(const Model& model, const EffectTable& table, std::string title)
      : model_(model), table_(table), outputs_(model.outputs()), title_(std::move(title)) {}

  [[nodiscard]] Chart draw() const {
    if (table_.axes.size() == 2) return pair();
    return table_.axes[0].numbers.empty() ? levels() : curve();
  }

 private:
  [[nodiscard]] Axis effect_axis() const {
    const LossTraits loss = traits_of(model_.loss);
    if (loss.has_log_link) return {"effect on the log of the mean"};
    if (!loss.gives_probabilities) return {loss.is_classifier() ? "effect on the margin" : "effect"};
    return {outputs_ > 1 ? "effect on each class's score"
                         : "effect on the log-odds of " + model_.classes[model_.positive_class]};
  }
  [[nodiscard]] std::string name_of(std::size_t output) const { return outputs_ > 1 ? model_.classes[output] : ""; }
  [[nodiscard]] Series::Point point(double x, std::size_t place, std::size_t output) const {
    const std::size_t i = place * outputs_ + output;
    return {x, table_.effects[i], table_.errors.empty() ? 0 : table_.errors[i]};
  }
  [[nodiscard]] double square_at(std::size_t place) const {
    const double* own = &table_.effects[place * outputs_];
    return std::inner_product(own, own + outputs_, own, 0.0);
  }

  /// The places of an axis of numbers, without a long and nearly empty end.
  static std::pair<std::size_t, std::size_t> main_stretch(const EffectAxis& axis) {
    std::size_t first = 0;
    std::size_t last = axis.numbers.size() - 1;
    if (axis.shares.empty()) return {first, last};
    double below = axis.shares[first];
    double above = axis.shares[last];
    while (first + 2 < last && below < kThinShare) below += axis.shares[++first];
    while (first + 2 < last && above < kThinShare) above += axis.shares[--last];
    const double width = axis.numbers[last] - axis.numbers[first];
    while (first > 0 && axis.numbers[first] - axis.numbers[first - 1] < width / 2) --first;
    while (last + 1 < axis.numbers.size() && axis.numbers[last + 1] - axis.numbers[last] < width / 2) ++last;
    return {first, last};
  }

  [[nodiscard]] Chart curve() const {
    const EffectAxis& axis = table_.axes[0];
    Chart chart{title_, {.label = axis.name, .is_date = axis.is_date}, effect_axis()};
    const auto [first, last] = main_stretch(axis);
    if (last + 1 - first < axis.numbers.size()) chart.x.label += ", but for a few far values";
    for (std::size_t k = 0; k < std::min(outputs_, kMostDrawnOutputs); ++k) {
      Series& series = chart.series.emplace_back(Series{name_of(k), {}});
      for (std::size_t at = first; at <= last; ++at) series.points.push_back(point(axis.numbers[at], at, k));
    }
    for (std::size_t at = first; at <= last && !axis.shares.empty(); ++at)
      chart.spread.push_back({axis.numbers[at], axis.shares[at]});
    return chart;
  }

  /// Of many levels, those that move the margins most.
  [[nodiscard]] Chart levels() const {
    const EffectAxis& axis = table_.axes[0];
    std::vector<std::size_t> places(axis.labels.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, std::greater<>(), [&](std::size_t at) { return axis.shares[at] * square_at(at); });
    places.resize(std::min(places.size(), kMostDrawnLevels));
    // A date's cycles, and levels that are numbers, keep their order.
    const bool is_cycle = table_.name != Term(*model_.encoding, table_.term).title();
    const bool are_numbers =
        std::ranges::all_of(places, [&](std::size_t at) { return parse_number(axis.labels[at]).has_value(); });
    std::ranges::sort(places, {}, [&](std::size_t at) {
      if (are_numbers) return std::pair(parse_number(axis.labels[at]).value_or(0), at);
      return std::pair(is_cycle ? 0 : table_.effects[at * outputs_], at);
    });
    Chart chart{title_, {axis.name}, effect_axis()};
    if (places.size() < axis.labels.size())
      chart.x.label = fmt::format("the {} of {} that matter most", places.size(), axis.labels.size());
    for (const std::size_t at : places) {
      chart.spread.push_back({static_cast<double>(chart.x.places.size()), axis.shares[at]});
      chart.x.places.push_back(axis.labels[at].empty() ? "(empty)" : axis.labels[at]);
    }
    for (std::size_t k = 0; k < std::min(outputs_, kMostDrawnOutputs); ++k) {
      Series& series = chart.series.emplace_back(Series{name_of(k), {}});
      for (const std::size_t at : places)
        series.points.push_back(point(static_cast<double>(series.points.size()), at, k));
    }
    chart.guide = {{-0.4, 0}, {static_cast<double>(places.size()) - 0.6, 0}};
    return chart;
  }

  /// The knots are spaced evenly, so each cell has about as many rows. Of several classes, it shows the most affected.
  [[nodiscard]] Chart pair() const {
    std::vector<double> squares(outputs_);
    for (std::size_t i = 0; i < table_.effects.size(); ++i)
      squares[i % outputs_] += table_.effects[i] * table_.effects[i];
    const auto output = static_cast<std::size_t>(std::ranges::max_element(squares) - squares.begin());
    const auto places_of = [](const EffectAxis& axis) {
      Axis shown{.label = axis.name, .places = axis.labels};
      for (std::size_t at = 0; at < axis.numbers.size(); ++at)
        shown.places[at] = axis.is_date ? axis.labels[at].substr(0, axis.labels[at].find_first_of("T "))
                                        : fmt::format("{:.5g}", axis.numbers[at]);
      return shown;
    };
    const std::size_t few = table_.axes[0].labels.size() <= table_.axes[1].labels.size() ? 0 : 1;
    const EffectAxis& rows = table_.axes[few];
    const EffectAxis& columns = table_.axes[1 - few];
    const auto place = [&](std::size_t row, std::size_t column) {
      return few == 0 ? row * columns.labels.size() + column : column * rows.labels.size() + row;
    };
    Chart chart{title_ + (outputs_ > 1 ? ", for " + name_of(output) : ""), places_of(columns), effect_axis()};
    const bool has_lines = rows.labels.size() <= kMostPairLines && !columns.numbers.empty();
    if (!has_lines) chart.y = places_of(rows);
    for (std::size_t row = 0; row < rows.labels.size(); ++row) {
      if (has_lines) chart.series.push_back({fmt::format("{} {}", rows.name, places_of(rows).places[row]), {}});
      for (std::size_t column = 0; column < columns.labels.size(); ++column) {
        const Series::Point own = point(static_cast<double>(column), place(row, column), output);
        has_lines ? chart.series.back().points.push_back(own) : chart.cells.push_back(own.y);
      }
    }
    chart.joins_places = true;
    return chart;
  }

  const Model& model_;
  const EffectTable& table_;
  std::size_t outputs_;
  std::string title_;
};

}  // namespace

std::vector<EffectTable> leading_effects(const Model& model, const TermEffects& effects) {
  std::vector<std::size_t> terms = effects.ranking();
  terms.resize(std::min(terms.size(), kMostDrawnTerms));
  std::vector<EffectTable> tables;
  for (const std::size_t term : terms)
    std::ranges::move(effect_tables(model, effects, term), std::back_inserter(tables));
  return tables;
}

std::vector<Chart> effect_charts(const Model& model, const TermEffects& effects, std::span<const EffectTable> tables) {
  std::vector<Chart> charts;
  std::size_t last = SIZE_MAX;
  for (const EffectTable& table : tables) {
    const std::size_t owner = owner_of(Term(*model.encoding, table.term));
    const bool leads = std::exchange(last, owner) != owner && owner < effects.importance.size();
    charts.push_back(
        EffectDrawer(model, table,
                     leads ? fmt::format("{} (±{:.2g})", table.name, effects.importance[owner]) : table.name)
            .draw());
  }
  return charts;
}

}  // namespace sparsefit
