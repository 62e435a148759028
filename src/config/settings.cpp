#include "config/settings.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "io/table/column_names.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

/// The value of an enum whose names, in order, are the option's choices.
template <class Enum>
Enum enum_named(std::string_view key, std::string_view name) {
  const std::vector<std::string_view>& names = find_option(key)->choices;
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

/// From "LABEL=WEIGHT,...".
std::vector<std::pair<std::string, double>> parse_class_weights(std::string_view text) {
  std::vector<std::pair<std::string, double>> weights;
  if (text.empty()) return weights;
  for (const std::string& piece : split(text, ',')) {
    const std::string_view item = trimmed(piece);
    const std::size_t equals = item.rfind('=');
    const double weight =
        equals == std::string::npos ? -1 : parse_number(trimmed(item.substr(equals + 1))).value_or(-1);
    if (equals == 0 || weight <= 0 || !std::isfinite(weight)) {
      throw UsageError(
          fmt::format("‹class_weight›: {} is not LABEL=WEIGHT with a positive weight. Write 'balanced', "
                      "or a list such as 'spam=5,ham=1'.",
                      quote(item)));
    }
    const std::string_view label = trimmed(item.substr(0, equals));
    for (const auto& earlier : weights) {
      if (same_label(earlier.first, label)) {
        throw UsageError(fmt::format("‹class_weight›: the label {} appears twice. Keep one.", quote(label)));
      }
    }
    weights.emplace_back(label, weight);
  }
  return weights;
}

/// A mark may also be spelled out, since shells make some hard to type.
char mark_named(const std::string& text) {
  const std::map<std::string, char> names{{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '}, {"comma", ','},
                                          {"point", '.'}, {"semicolon", ';'}, {"pipe", '|'}};
  if (const auto found = names.find(folded(text)); found != names.end()) return found->second;
  return text.size() == 1 ? text[0] : '\0';
}

std::pair<std::size_t, std::size_t> character_range(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> ends = split(text, '-');
  const std::uint64_t fewest = parse_id(trimmed(ends.front())).value_or(0);
  const std::uint64_t most = parse_id(trimmed(ends.back())).value_or(0);
  if (ends.size() <= 2 && fewest >= 1 && fewest <= most && most <= kMostNgramCharacters) return {fewest, most};
  throw UsageError(fmt::format("‹char_ngrams›: {} is not valid. Give a range within 1-{}, such as 3-5.", quote(text),
                               kMostNgramCharacters));
}

void read_dialect(const Settings& settings, Dialect& dialect) {
  dialect.delimiter = mark_named(settings.delimiter);
  dialect.decimal = mark_named(settings.decimal);
  if (!settings.delimiter.empty() && kDelimiters.find(dialect.delimiter) == std::string_view::npos)
    throw UsageError(
        fmt::format("‹delimiter›: {} is not valid. Give one mark, such as ';', or tab.", quote(settings.delimiter)));
  if (!settings.decimal.empty() && dialect.decimal != '.' && dialect.decimal != ',')
    throw UsageError(fmt::format("‹decimal›: {} is not valid. Give '.' or ','.", quote(settings.decimal)));
  if (!dialect.date_format.empty() && dialect.date_format.find('%') == std::string::npos)
    throw UsageError(
        fmt::format("‹date_format›: {} is not valid. Write it as for strptime, such as '%d/%m/%Y' or '%Y%m%d %H:%M'.",
                    quote(dialect.date_format)));
}

}  // namespace

FitOptions fit_options(const Settings& settings) {
  FitOptions options = settings.fitting;
  options.loss = settings.typed_loss();
  for (const std::optional<double>& parameter : {settings.power, settings.delta, settings.quantile, settings.theta}) {
    if (parameter) options.loss = with_parameter(options.loss, *parameter);
  }
  options.multiclass = enum_named<Multiclass>("multiclass", settings.multiclass);
  options.rules.nonnegative = settings.reading.nonnegative;
  options.penalty.is_scaled = !settings.given.contains("C");
  options.estimates_theta = !settings.theta;
  options.scales_delta = !settings.delta;
  options.standardize = settings.standardize.value_or(false);
  options.standardizes_numbers = !settings.standardize;
  options.balances_classes = settings.class_weight == "balanced";
  if (!options.balances_classes) options.class_weights = parse_class_weights(settings.class_weight);
  if (settings.is_auto && options.shapes.smooth.empty()) options.shapes.smooth = {"all"};
  options.shapes.pairs = settings.pairs.value_or(settings.is_auto ? kAutoPairs : 0);
  options.learns_penalties = settings.learns_penalties();
  options.solver = solver_named(settings.solver);
  if (settings.device != "auto") options.device = settings.device == "cuda" ? Device::cuda : Device::cpu;
  if (!settings.memory.empty()) options.memory = memory_limit(settings.memory);
  options.adam.decays_linearly = settings.schedule == "linear";
  options.adam.backward = enum_named<BackwardStrategy>("backward", settings.backward);
  return options;
}

DataOptions data_options(const Settings& settings) {
  const FitOptions fit = fit_options(settings);
  DataOptions options = settings.reading;
  read_dialect(settings, options.dialect);
  const auto [fewest, most] = character_range(settings.char_ngrams);
  options.text = {static_cast<std::size_t>(settings.ngrams), fewest, most,
                  enum_named<TextWeight>("text_weight", settings.text_weight)};
  options.table.finds_text = settings.is_auto;
  options.memory = fit.memory;
  options.loss = fit.loss;
  options.takes_shares = settings.loss == "logistic" && fit.multiclass == Multiclass::automatic &&
                         !lists_column(options.table.categorical, options.table.target);
  return options;
}

SearchOptions search_options(const Settings& settings) {
  SearchOptions options = settings.searching;
  options.split = enum_named<Split>("split", settings.split);
  if (settings.given.contains("folds")) options.folds = static_cast<std::size_t>(settings.folds);
  options.seed = settings.split_seed.value_or(settings.fitting.seed);
  for (const PenaltyKey key : {PenaltyKey::c, PenaltyKey::l1, PenaltyKey::l2}) {
    if (settings.search == name_of(key)) options.search = key;
  }
  options.points = static_cast<std::size_t>(settings.points);
  if (settings.metric != "auto") options.metric = settings.metric;
  options.takes_one_standard_error = settings.rule == "1se";
  options.binds_folds = settings.given.contains("tol");
  return options;
}

}  // namespace sparsefit
