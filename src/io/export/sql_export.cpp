#include "io/export/sql_export.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cells/number_cell.hpp"
#include "io/export/model_expression.hpp"
#include "io/export/sql_steps.hpp"
#include "io/export/sql_values.hpp"

namespace sparsefit {
namespace {

/// A part of the margins that has some weight.
struct Addend {
  std::optional<Expression::Value> place, factor;
  std::map<std::size_t, std::vector<double>> weights;  ///< by output, for each place
  SqlValues::Needs needs = {};
};

std::vector<Addend> addends_of(const Model& model, const Expression& expression, bool has_offset) {
  std::vector<Addend> addends;
  for (const Expression::Part& part : expression.parts) {
    Addend addend{part.place, part.factor, {}};
    for (std::size_t output = 0; output < model.outputs(); ++output) {
      std::vector<double> weights;
      weights.reserve(part.ids.size());
      for (const std::uint64_t id : part.ids)
        weights.push_back(part.place && id == Expression::Part::kNoFeature ? 0 : model.weight(id, output));
      if (std::ranges::any_of(weights, [](double weight) { return weight != 0; }))
        addend.weights[output] = std::move(weights);
    }
    if (!addend.weights.empty()) addends.push_back(std::move(addend));
  }
  if (has_offset && expression.offset) {
    addends.push_back({std::nullopt, expression.offset, {}});
    for (std::size_t output = 0; output < model.outputs(); ++output) addends.back().weights[output] = {1};
  }
  return addends;
}

std::vector<std::size_t> count_uses(const Expression& expression, std::span<const Addend> addends) {
  std::vector<std::size_t> uses(expression.nodes.size());
  for (const Addend& addend : addends) {
    const bool is_searched = addend.weights.begin()->second.size() > kMostSqlCases;
    if (addend.place) uses[*addend.place] += addend.weights.size() * (is_searched ? 2 : 1);
    if (addend.factor) uses[*addend.factor] += addend.weights.size();
  }
  return uses;
}

/// The pattern for each output, with its margin's alias as {0}.
std::vector<std::string> per_margin(const Model& model, std::string_view pattern) {
  std::vector<std::string> all(model.outputs());
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = fmt::format(fmt::runtime(pattern), fmt::format("m{}", k));
  return all;
}

/// Adds up the margins m0, m1 and so on, a group of addends at a time, so that no step has too many columns.
class MarginSteps {
 public:
  MarginSteps(const Model& model, const SqlDialect& sql, const SqlValues& values, std::span<Addend> addends)
      : model_(model), sql_(sql), values_(values), addends_(addends), last_use_(values.columns().size()) {
    for (std::size_t at = 0; at < addends.size(); ++at) {
      for (const auto& value : {addends[at].place, addends[at].factor}) {
        if (value) values.add_needs(*value, addends[at].needs);
      }
      for (const std::size_t column : addends[at].needs.columns) last_use_[column] = at;
    }
  }

  void write(std::size_t kept_columns, SqlSteps& steps) const {
    std::size_t begin = 0;
    do {
      std::vector<std::string> items = columns_from(begin);
      if (begin > 0) std::ranges::copy(per_margin(model_, "{0}"), std::back_inserter(items));
      std::set<Expression::Value> stored;
      std::size_t end = begin;
      while (end < addends_.size()) {
        const auto& own = addends_[end].needs.stored;
        const std::size_t width = kept_columns + items.size() + stored.size() + own.size();
        if (end > begin && (width > sql_.most_columns || end - begin == kMostAddends)) break;
        stored.insert(own.begin(), own.end());
        ++end;
      }
      store(stored, items, steps);
      steps.add(add_up(begin, end));
      begin = end;
    } while (begin < addends_.size());
  }

 private:
  static constexpr std::size_t kMostAddends = 1000;

  /// Those that this addend or a later one reads.
  [[nodiscard]] std::vector<std::string> columns_from(std::size_t addend) const {
    std::vector<std::string> aliases;
    for (std::size_t column = 0; column < last_use_.size(); ++column) {
      if (last_use_[column] >= addend) aliases.push_back(SqlValues::alias_of_column(column));
    }
    return aliases;
  }

  void store(const std::set<Expression::Value>& stored, std::vector<std::string> passed, SqlSteps& steps) const {
    std::map<std::size_t, std::vector<Expression::Value>> by_step;
    for (const Expression::Value value : stored) by_step[values_.steps_before(value)].push_back(value);
    for (const auto& [step, own] : by_step) {
      std::vector<std::string> items = passed;
      for (const Expression::Value value : own) {
        passed.push_back(values_.use(value));
        items.push_back(values_.formula(value) + " AS " + passed.back());
      }
      steps.add(std::move(items));
    }
  }

  [[nodiscard]] std::vector<std::string> add_up(std::size_t begin, std::size_t end) const {
    std::vector<std::vector<std::string>> sums(model_.outputs());
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k].push_back(begin == 0 ? sql_.literal(model_.intercept[k]) : fmt::format("m{}", k));
    for (const Addend& addend : addends_.subspan(begin, end - begin)) {
      for (const auto& [output, weights] : addend.weights) {
        const std::string weight =
            addend.place ? sql_.pick(values_.use(*addend.place), weights) : sql_.literal(weights[0]);
        sums[output].push_back(addend.factor ? weight + " * " + values_.use(*addend.factor) : weight);
      }
    }
    std::vector<std::string> items = columns_from(end);
    for (std::size_t k = 0; k < sums.size(); ++k)
      items.push_back(fmt::format("{} AS m{}", join_in_runs(sums[k], "(", "\n    + ", ")"), k));
    return items;
  }

  const Model& model_;
  const SqlDialect& sql_;
  const SqlValues& values_;
  std::span<const Addend> addends_;
  std::vector<std::size_t> last_use_;  ///< per column, among the addends
};

// PostgreSQL makes an error of an exponential that underflows.
constexpr std::string_view kSqlExp = "CASE WHEN {0} < -708 THEN 0e0 ELSE exp({0}) END";
constexpr std::string_view kSqlSigmoid =
    "CASE WHEN {0} < -708 THEN 0e0 WHEN {0} > 708 THEN 1e0 ELSE 1 / (1 + exp(-{0})) END";
constexpr std::string_view kSqlLogSigmoid =
    "CASE WHEN {0} < -40 THEN {0} WHEN {0} > 40 THEN 0e0 ELSE -ln(1 + exp(-{0})) END";

/// Adds a step that passes on the margins, and joins them into one more column.
void add_joined(const Model& model, std::string_view before, std::string_view between, SqlSteps& steps) {
  std::vector<std::string> items = per_margin(model, "{0}");
  items.push_back(join_in_runs(items, before, between, ")") + " AS joined");
  steps.add(std::move(items));
}

std::vector<std::string> sql_probabilities(const Model& model, const SqlDialect& sql, SqlSteps& steps) {
  if (model.has_two_classes() || model.scheme == Scheme::multilabel) return per_margin(model, kSqlSigmoid);
  if (model.scheme == Scheme::one_against_rest) steps.add(per_margin(model, std::string(kSqlLogSigmoid) + " AS {0}"));
  add_joined(model, sql.greatest, ", ", steps);
  steps.add(per_margin(model, fmt::format(kSqlExp, "{0} - joined") + " AS {0}"));
  add_joined(model, "(", " + ", steps);
  return per_margin(model, "{0} / joined");
}

std::string sql_label(const Model& model, const SqlDialect& sql, const SqlOptions& options, SqlSteps& steps) {
  const std::string cut = sql.literal(options.threshold ? model.margin_at(*options.threshold) : 0);
  const auto is_number = [](const std::string& label) {
    const std::optional<double> number = parse_number(label);
    return number && std::isfinite(*number) &&
           (label == spell_number(*number) || label == '+' + spell_number(*number) ||
            label == spell_number(*number) + ".0");
  };
  const bool are_numbers = !options.labels_are_text && std::ranges::all_of(model.classes, is_number);
  const auto label = [&](std::size_t k) { return are_numbers ? model.classes[k] : sql.string(model.classes[k]); };
  if (model.has_two_classes())
    return fmt::format("CASE WHEN m0 > {0} THEN {1} WHEN m0 <= {0} THEN {2} END", cut, label(model.positive_class),
                       label(1 - model.positive_class));
  std::vector<std::string> cases;
  if (model.scheme == Scheme::multilabel) {
    for (std::size_t k = 0; k < model.outputs(); ++k)
      cases.push_back(fmt::format("CASE WHEN m{0} > {1} THEN {2} WHEN m{0} <= {1} THEN '' END", k, cut,
                                  sql.string(',' + model.classes[k])));
    return fmt::format("substr({}, 2)", join_in_runs(cases, "(", " || ", ")"));
  }
  add_joined(model, sql.greatest, ", ", steps);
  std::string text =
      fmt::format("CASE WHEN {} IS NULL THEN NULL", join_in_runs(per_margin(model, "{0}"), "(", " + ", ")"));
  for (std::size_t k = 0; k < model.outputs(); ++k) text += fmt::format(" WHEN m{} = joined THEN {}", k, label(k));
  return text + " END";
}

std::vector<SqlSteps::Result> sql_results(const Model& model, const SqlDialect& sql, const SqlOptions& options,
                                          SqlSteps& steps) {
  const LossTraits loss = traits_of(model.loss);
  // The value of a model of successes out of trials is their expected share.
  const std::string type =
      options.type == "value" && loss.has_shares && !options.threshold ? "probability" : options.type;
  if (type == "value" && model.is_classifier()) return {{sql_label(model, sql, options, steps), "prediction"}};
  const std::vector<std::string> formulas =
      type == "probability" ? sql_probabilities(model, sql, steps)
                            : per_margin(model, type == "value" && loss.has_log_link ? kSqlExp : "{0}");
  if (model.scheme == Scheme::single && formulas.size() == 1) return {{formulas[0], "prediction"}};
  std::vector<SqlSteps::Result> results;
  results.reserve(formulas.size());
  for (std::size_t k = 0; k < formulas.size(); ++k) {
    results.push_back(
        {formulas[k], model.is_classifier() ? type + '_' + model.classes[k] : fmt::format("prediction_{}", k)});
  }
  return results;
}

}  // namespace

std::string export_sql(const Model& model, const SqlOptions& options) {
  const SqlDialect& sql = SqlDialect::named(options.dialect);
  if (const LossTraits loss = traits_of(model.loss); options.type == "probability" && !loss.gives_probabilities)
    throw UsageError(fmt::format("the {} loss gives no probabilities. Make ‹type› value or margin.", loss.name));
  if (options.threshold && (options.type != "value" || !model.is_classifier()))
    throw UsageError("‹threshold› needs a classifier and ‹type› value. Leave it out.");
  const auto column_of = [&](std::uint64_t id) {
    const std::string name = options.name_of ? options.name_of(id) : "";
    return name.empty() ? fmt::format("x{}", id) : name;
  };
  const Expression expression = express_model(model, column_of, "SQL");
  std::vector<Addend> addends = addends_of(model, expression, !options.no_offsets);
  const SqlValues values(expression, sql, count_uses(expression, addends));
  SqlSteps steps(sql, options.table, values.columns(), options.keep);
  MarginSteps(model, sql, values, addends).write(options.keep.size(), steps);
  return steps.finish(sql_results(model, sql, options, steps));
}

}  // namespace sparsefit
