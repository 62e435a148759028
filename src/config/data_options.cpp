#include "config/data_options.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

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

Dialect dialect_of(const Settings& settings) {
  const Dialect dialect{mark_named(settings.delimiter), mark_named(settings.decimal), settings.encoding,
                        settings.date_format, settings.no_header};
  if (!settings.delimiter.empty() && kDelimiters.find(dialect.delimiter) == std::string_view::npos)
    throw UsageError(
        fmt::format("‹delimiter›: {} is not valid. Give one mark, such as ';', or tab.", quote(settings.delimiter)));
  if (!settings.decimal.empty() && dialect.decimal != '.' && dialect.decimal != ',')
    throw UsageError(fmt::format("‹decimal›: {} is not valid. Give '.' or ','.", quote(settings.decimal)));
  if (!settings.date_format.empty() && settings.date_format.find('%') == std::string::npos)
    throw UsageError(
        fmt::format("‹date_format›: {} is not valid. Write it as for strptime, such as '%d/%m/%Y' or '%Y%m%d %H:%M'.",
                    quote(settings.date_format)));
  return dialect;
}

}  // namespace

DataOptions data_options(const Settings& settings) {
  const FitOptions fit = fit_options(settings);
  const Dialect dialect = dialect_of(settings);
  const auto [fewest, most] = character_range(settings.char_ngrams);
  const auto weight = std::ranges::find(kTextWeightNames, settings.text_weight) - kTextWeightNames.begin();
  return {.table = settings,
          .text = {static_cast<std::size_t>(settings.ngrams), fewest, most, static_cast<TextWeight>(weight)},
          .dialect = dialect,
          .weighted = settings.weighted,
          .multilabel = settings.multilabel,
          .unlabeled = settings.unlabeled,
          .keep_blank_lines = settings.keep_blank_lines,
          .verbatim = settings.verbatim,
          .offsets = settings.offsets,
          .no_offsets = settings.no_offsets,
          .memory = fit.memory,
          .loss = fit.loss,
          .row_weights = settings.row_weights,
          .validation = settings.validation,
          .validation_offsets = settings.validation_offsets,
          .feature_names = settings.feature_names,
          .penalty_factors = settings.penalty_factors,
          .limits = settings.limits,
          .unpenalized = settings.unpenalized,
          .nonnegative = settings.nonnegative};
}

}  // namespace sparsefit
