#include "config/table_options.hpp"

#include <fmt/format.h>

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
  throw UsageError(fmt::format("--char-ngrams: {} is not valid. Give a range within 1-{}, such as 3-5.", quote(text),
                               kMostNgramCharacters));
}

}  // namespace

Dialect dialect_of(const Settings& settings) {
  const Dialect dialect{mark_named(settings.delimiter), mark_named(settings.decimal), settings.encoding,
                        settings.date_format, settings.no_header};
  if (!settings.delimiter.empty() &&
      std::string_view("\t !#$%&*,/:;@\\^|~\x01\x1F").find(dialect.delimiter) == std::string_view::npos)
    throw UsageError(
        fmt::format("--delimiter: {} is not valid. Give one mark, such as ';', or tab.", quote(settings.delimiter)));
  if (!settings.decimal.empty() && dialect.decimal != '.' && dialect.decimal != ',')
    throw UsageError(fmt::format("--decimal: {} is not valid. Give '.' or ','.", quote(settings.decimal)));
  if (!settings.date_format.empty() && settings.date_format.find('%') == std::string::npos)
    throw UsageError(
        fmt::format("--date-format: {} is not valid. Write it as for strptime, such as '%d/%m/%Y' or '%Y%m%d %H:%M'.",
                    quote(settings.date_format)));
  return dialect;
}

TableRequest table_request(const Settings& settings) {
  TableRequest request;
  request.duties = {settings.target, settings.weight_column, settings.offset_column, settings.exposure_column,
                    settings.group_column};
  for (const std::string& mark : settings.missing) request.missing.emplace_back(trimmed(mark));
  request.ngrams = static_cast<std::size_t>(settings.ngrams);
  std::tie(request.fewest_characters, request.most_characters) = character_range(settings.char_ngrams);
  request.text_weight =
      static_cast<TextWeight>(std::ranges::find(kTextWeightNames, settings.text_weight) - kTextWeightNames.begin());
  request.hash_bits = static_cast<std::size_t>(settings.hash_bits);
  request.by_role = {settings.numeric, settings.categorical, settings.text, settings.ignore, settings.date};
  request.exact = settings.exact;
  request.dialect = dialect_of(settings);
  request.crosses = settings.cross;
  request.min_count = static_cast<std::uint64_t>(settings.min_count);
  return request;
}

}  // namespace sparsefit
