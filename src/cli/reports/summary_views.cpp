#include "cli/reports/summary_views.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "cli/reports/effect_views.hpp"
#include "cli/reports/html_report.hpp"
#include "io/model/training_record.hpp"
#include "io/text/csv.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {
namespace {

/// A table shows so many places of a curve.
constexpr std::size_t kShownKnots = 7;

std::string figure(double value, int digits = 4) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}g}", value, digits);
}
std::string chance(double p) { return p < 1e-16 ? "<1e-16" : figure(p, 2); }
std::string keyword_of(std::string_view reason) { return std::string(reason.substr(0, reason.find(':'))); }

std::string headline(const Summary& summary) {
  std::string text = fmt::format("A {} model on {}", summary.loss, counted(summary.rows, "row"));
  if (summary.theta) text += ", with theta " + figure(*summary.theta);
  if (!summary.positive_class.empty()) text += ", of the class " + quote(summary.positive_class);
  if (!summary.classes.empty()) text += ", against the class " + quote(summary.classes[0]);
  if (!summary.reason.empty()) return text + '.';
  const std::string errors = summary.errors == ErrorKind::cluster
                                 ? "Errors by " + counted(static_cast<std::uint64_t>(summary.clusters), "cluster")
                                 : (summary.errors == ErrorKind::robust ? "Robust errors" : "Model errors");
  return fmt::format("{}. {}, and {:.4g}% intervals.", text, errors, 100 * summary.confidence);
}

class CoefficientTable {
 public:
  CoefficientTable(const Summary& summary, std::size_t top) : summary_(summary), top_(top) {
    rows.push_back({"name", "estimate", "error", "low", "high", "p"});
    if (!summary.classes.empty()) rows[0].insert(rows[0].begin() + 1, "class");
    if (!summary.ratio_name.empty()) rows[0].emplace_back(summary.ratio_name);
    rows[0].insert(rows[0].end(), {"rows", ""});
    std::map<std::pair<std::size_t, std::size_t>, std::vector<const Coefficient*>> by_term;
    for (const Coefficient& own : summary.coefficients) by_term[{own.term + 1, own.output}].push_back(&own);
    for (auto& [key, members] : by_term) add_term(members);
    for (const ShapeEffects& shape : summary.shapes) add_curve(shape);
  }

  Table rows;

 private:
  void add_row(std::string name, std::size_t output, const Effect& own, double p, double count,
               std::string_view reason) {
    auto& row = rows.emplace_back(std::vector{std::move(name), figure(own.estimate), figure(own.error), figure(own.low),
                                              figure(own.high), chance(p)});
    if (!summary_.classes.empty()) row.insert(row.begin() + 1, summary_.classes[output]);
    if (!summary_.ratio_name.empty()) row.push_back(figure(std::exp(own.estimate)));
    row.insert(row.end(), {std::isnan(count) ? "" : fmt::format("{:.0f}", count), keyword_of(reason)});
  }

  void add_term(std::vector<const Coefficient*>& members) {
    const std::size_t left_out = members.size() - std::min(members.size(), top_);
    if (left_out > 0) {
      std::ranges::stable_sort(members, {}, [](const Coefficient* own) {
        return std::tuple(!own->is_base, std::isnan(own->rows) ? -HUGE_VAL : -own->rows,
                          std::isnan(own->p) ? 1 : own->p, std::isnan(own->estimate) ? 0 : -std::fabs(own->estimate));
      });
      std::ranges::sort(std::span(members).first(top_));
    }
    for (const Coefficient* own : std::span(members).first(members.size() - left_out))
      add_row(own->name, own->output, *own, own->p, own->rows, own->reason);
    if (left_out > 0) rows.push_back({"(and " + counted(left_out, "other") + ')'});
  }

  /// The knots at the ends may lie beyond the rows.
  void add_curve(const ShapeEffects& shape) {
    const std::size_t first = shape.places.size() > kShownKnots ? 1 : 0;
    const std::size_t count = shape.places.size() - 2 * first;
    const std::size_t shown = std::min({count, kShownKnots, top_});
    for (std::size_t step = 0; step < shown; ++step) {
      const std::size_t at = first + step * (count - 1) / std::max<std::size_t>(shown - 1, 1);
      add_row(fmt::format("{} at {}", shape.name, shape.places[at]), shape.output, shape.effects[at], NAN, NAN,
              shape.reason);
    }
  }

  const Summary& summary_;
  std::size_t top_;
};

std::vector<Table> summary_tables(const Summary& summary, std::size_t top) {
  Table terms{{"term", "kind", "edf", "p", ""}};
  for (const auto& [name, kind, edf, p, reason] : summary.terms)
    terms.push_back({name, kind, figure(edf, 3 + (edf >= 1000 ? 6 : 0)), chance(p), keyword_of(reason)});
  return {CoefficientTable(summary, top).rows,
          terms,
          {{"deviance", "null deviance", "edf", "dispersion", "AIC"},
           {figure(summary.deviance, 7), figure(summary.null_deviance, 7), figure(summary.edf, 6),
            figure(summary.dispersion, 6), figure(summary.aic, 7)}}};
}

/// The notes, and each reason that the tables give by its keyword.
std::vector<std::string> remarks(const Summary& summary) {
  std::set<std::string_view> reasons;
  for (const Coefficient& own : summary.coefficients) reasons.insert(own.is_base ? "" : own.reason);
  for (const TermSummary& term : summary.terms) reasons.insert(term.reason);
  for (const ShapeEffects& shape : summary.shapes) reasons.insert(shape.reason);
  reasons.erase("");
  std::vector<std::string> lines = summary.notes;
  for (const std::string_view reason : reasons) lines.push_back(std::string(reason) + '.');
  return lines;
}

std::string wrapped(std::string_view text) {
  constexpr std::size_t kLineWidth = 100;
  std::string lines;
  for (std::size_t cut = text.rfind(' ', kLineWidth); text.size() > kLineWidth && cut != std::string::npos;
       cut = text.rfind(' ', kLineWidth)) {
    lines.append(text.substr(0, cut)).append("\n  ");
    text.remove_prefix(cut + 1);
  }
  return lines.append(text).append(1, '\n');
}

/// The charts of the training report, with the summary's effects and their intervals in place of the model's weights.
std::vector<Chart> interval_charts(const Model& model, const Summary& summary) {
  if (!model.encoding) return {};
  std::map<std::pair<std::uint64_t, std::size_t>, const Effect*> by_id;
  for (const Coefficient& own : summary.coefficients) by_id[{own.id, own.output}] = &own;
  for (const ShapeEffects& shape : summary.shapes) {
    for (std::uint64_t id = model.encoding->begin_of(shape.term); const Effect& own : shape.effects)
      by_id[{++id, shape.output}] = &own;
  }
  const TermEffects effects = effects_in(model);
  std::vector<EffectTable> tables = leading_effects(model, effects);
  for (EffectTable& table : tables) {
    table.errors.resize(table.effects.size());
    for (std::size_t i = 0; i < table.effects.size(); ++i) {
      const std::size_t place = i / model.outputs();
      const auto found = by_id.find({table.ids[place], i % model.outputs()});
      table.effects[i] = found == by_id.end() ? 0 : table.factors[place] * found->second->estimate;
      if (found != by_id.end() && !std::isnan(found->second->error))
        table.errors[i] = std::fabs(table.factors[place]) * (found->second->high - found->second->estimate);
    }
  }
  std::erase_if(tables, [](const EffectTable& table) {
    return std::ranges::all_of(table.effects, [](double effect) { return std::isnan(effect) || effect == 0; });
  });
  return effect_charts(model, effects, tables);
}

}  // namespace

std::string summary_text(const Summary& summary, std::size_t top) {
  std::string text = wrapped(headline(summary));
  for (const Table& table : summary_tables(summary, top)) text += '\n' + format_table(table);
  const std::vector<std::string> lines = remarks(summary);
  if (!lines.empty()) text += '\n';
  for (const std::string& line : lines) text += wrapped(line);
  return text;
}

std::string summary_page(const Model& model, const Summary& summary, std::size_t top, std::string_view title) {
  std::string text = headline(summary);
  for (const std::string& line : remarks(summary)) text += ' ' + line;
  return html_report(title, text, interval_charts(model, summary), summary_tables(summary, top));
}

std::string summary_csv(const Summary& summary, bool verbatim) {
  const auto number = [](double value) { return std::isnan(value) ? std::string() : fmt::format("{}", value); };
  std::string text;
  const auto add = [&](std::vector<std::string> cells, const std::string& label, const std::string& ratio) {
    if (!summary.ratio_name.empty()) cells.insert(cells.begin() + 6, ratio);
    if (!summary.classes.empty()) cells.insert(cells.begin() + 1, label);
    text += csv_line(cells, verbatim);
  };
  const auto add_effect = [&](const Coefficient& own, const std::string& term) {
    add({own.name, number(own.estimate), number(own.error), number(own.low), number(own.high), number(own.p),
         number(own.rows), term, std::string(own.reason)},
        summary.classes.empty() ? "" : summary.classes[own.output], number(std::exp(own.estimate)));
  };
  add({"name", "estimate", "error", "low", "high", "p", "rows", "term", "reason"}, "class", "ratio");
  for (const Coefficient& own : summary.coefficients)
    add_effect(own, own.term == Coefficient::kNoTerm ? "" : summary.terms[own.term].name);
  for (const ShapeEffects& shape : summary.shapes) {
    for (std::size_t at = 0; at < shape.places.size(); ++at) {
      Coefficient knot;
      static_cast<Effect&>(knot) = shape.effects[at];
      knot.name = fmt::format("{} at {}", shape.name, shape.places[at]);
      knot.output = shape.output;
      knot.reason = shape.reason;
      add_effect(knot, shape.name);
    }
  }
  return text;
}

}  // namespace sparsefit
