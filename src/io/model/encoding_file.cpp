#include "io/model/encoding_file.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "io/text/json.hpp"
#include "terms/shapes/shape_term.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

constexpr std::array<std::pair<const char*, bool CellFormat::*>, 4> kFormatFlags{
    {{"grouped", &CellFormat::may_group},
     {"dash_is_zero", &CellFormat::dash_is_zero},
     {"words", &CellFormat::takes_words},
     {"exact", &CellFormat::is_exact}}};

struct Invalid {};

void require(bool holds) {
  if (!holds) throw Invalid();
}

template <class Enum, std::size_t Count>
Enum named(const std::array<std::string_view, Count>& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  require(found != names.end());
  return static_cast<Enum>(found - names.begin());
}

std::size_t up_to(std::size_t most, const Json& number) {
  require(number.is_number_unsigned() && number.get<std::size_t>() <= most);
  return number.get<std::size_t>();
}

void append_string(std::string_view level, std::string& text) {
  if (std::ranges::any_of(level, [](unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; })) {
    text += dump_json(level);
  } else {
    text.append(1, '"').append(level) += '"';
  }
}

Json axis_to_json(const ShapeAxis& axis) {
  Json fields{{"column", axis.column}};
  if (!axis.knots.empty()) fields["knots"] = axis.knots;
  if (!axis.levels.empty()) fields["levels"] = axis.levels;
  fields["shares"] = axis.shares;
  if (axis.direction != 0) fields["direction"] = axis.direction;
  return fields;
}

void append_term(const Encoding& encoding, std::size_t index, std::string& text) {
  const TableTerm& term = encoding.terms[index];
  text +=
      fmt::format("{}\n  {{\"kind\":\"{}\",", index > 0 ? "," : "", kTermNames[static_cast<std::size_t>(term.kind)]);
  if (term.is_shape()) {
    Json axes;
    for (const ShapeAxis& axis : term.axes) axes.push_back(axis_to_json(axis));
    text += fmt::format("\"axes\":{}}}", dump_json(axes));
    return;
  }
  if (term.kind != TermKind::hashed) text += fmt::format("\"column\":{},", term.column);
  if (term.kind == TermKind::cross) text += fmt::format("\"partner\":{},", term.partner);
  const std::size_t begin = encoding.begin_of(index);
  text += "\"levels\":[";
  for (std::size_t at = begin; at < term.end; ++at) {
    if (at > begin) text += ',';
    append_string(encoding.levels[at], text);
  }
  text += "],\"counts\":[";
  for (std::size_t at = begin; at < term.end; ++at) {
    if (at > begin) text += ',';
    const double count = encoding.counts[at];
    const auto whole = static_cast<std::int64_t>(count);
    text += static_cast<double>(whole) == count ? fmt::format_int(whole).str() : fmt::format(FMT_COMPILE("{}"), count);
  }
  text += "]}";
}

/// Empty for the usual one.
Json format_to_json(const CellFormat& format) {
  Json fields = Json::object();
  if (format.convention != kPoint)
    fields["convention"] = format.convention == kUnsettled ? "unsettled" : kConventionNames[format.convention];
  if (!format.unit.empty()) fields["unit"] = format.unit;
  for (const auto& [key, flag] : kFormatFlags) {
    if (format.*flag) fields[key] = true;
  }
  return fields;
}

CellFormat format_from_json(const Json& fields) {
  CellFormat format{.unit = fields.value("unit", "")};
  const Json convention = fields.value("convention", Json(kConventionNames[kPoint]));
  format.convention = convention == "unsettled" ? kUnsettled : named<Convention>(kConventionNames, convention);
  for (const auto& [key, flag] : kFormatFlags) format.*flag = fields.value(key, false);
  return format;
}

/// The fields that version 2 lacks, but for those of the columns.
Json newer_fields(const Encoding& encoding) {
  Json fields = Json::object();
  const Dialect& dialect = encoding.dialect;
  if (dialect.delimiter != 0) fields["delimiter"] = std::string(1, dialect.delimiter);
  if (!dialect.encoding.empty()) fields["encoding"] = dialect.encoding;
  if (!dialect.date_format.empty()) fields["date_format"] = dialect.date_format;
  if (dialect.has_no_header) fields["no_header"] = true;
  if (encoding.joins_spellings) fields["joins_spellings"] = true;
  if (encoding.splits_unspaced) fields["splits_unspaced"] = true;
  if (!encoding.dropped.empty()) fields["dropped"] = encoding.dropped;
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
    if (const Json format = format_to_json(encoding.duty_formats[duty]); !format.empty())
      fields[fmt::format("{}_format", kDutyNames[duty])] = format;
  }
  return fields;
}

void read_newer_fields(const Json& fields, Encoding& encoding) {
  encoding.dialect = {fields.value("delimiter", "").c_str()[0], 0, fields.value("encoding", ""),
                      fields.value("date_format", ""), fields.value("no_header", false)};
  require(std::string_view("\"\r\n").find(encoding.dialect.delimiter) == std::string_view::npos);
  encoding.joins_spellings = fields.value("joins_spellings", false);
  encoding.splits_unspaced = fields.value("splits_unspaced", false);
  if (fields.contains("dropped")) fields["dropped"].get_to(encoding.dropped);
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty)
    encoding.duty_formats[duty] =
        format_from_json(fields.value(fmt::format("{}_format", kDutyNames[duty]), Json::object()));
}

void read_shape(const Json& fields, Encoding& encoding) {
  std::vector<ShapeAxis> axes;
  for (const Json& axis : fields.at("axes")) {
    axes.push_back({up_to(encoding.columns.size() - 1, axis.at("column")), axis.value("knots", std::vector<double>()),
                    axis.value("levels", std::vector<std::string>()), axis.at("shares"), axis.value("direction", 0)});
    require(is_valid_axis(encoding, axes.back()));
  }
  require(axes.size() == (fields.at("kind") == "pair" ? 2 : 1) && (axes.size() == 2 || !axes[0].knots.empty()));
  append_shape(std::move(axes), encoding);
}

void read_term(const Json& fields, Encoding& encoding) {
  constexpr double kMostRows = 1e18;
  if (fields.contains("axes")) return read_shape(fields, encoding);
  require(encoding.plain_features() == encoding.levels.size());
  const std::size_t last = encoding.columns.size() - 1;
  const Json& levels = fields.at("levels");
  const Json& counts = fields.at("counts");
  const TableTerm term{named<TermKind>(kTermNames, fields.at("kind")), up_to(last, fields.value("column", Json(0U))),
                       up_to(last, fields.value("partner", Json(0U))), encoding.levels.size() + levels.size()};
  require(levels.is_array() && counts.is_array() && levels.size() == counts.size());
  for (const Json& level : levels) encoding.levels.push_back(level.get_ref<const std::string&>());
  for (const Json& count : counts) require(encoding.counts.emplace_back(count.get<double>()) > -1 && count < kMostRows);
  encoding.terms.push_back(term);
  const Term added(encoding, encoding.terms.size() - 1);
  require(added.rules().is_valid(added));
}

}  // namespace

int format_version_of(const Encoding& encoding) {
  const auto is_newer = [](const Column& column) {
    return column.role == Role::date || !format_to_json(column.format).empty();
  };
  if (encoding.plain_features() < encoding.levels.size() || !encoding.duties[kTrials].empty()) return 3;
  return newer_fields(encoding).empty() && std::ranges::none_of(encoding.columns, is_newer) ? 2 : 3;
}

std::string encoding_to_text(const Encoding& encoding, bool with_shapes) {
  Json head = Json::object();
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
    if (!encoding.duties[duty].empty()) head[std::string(kDutyNames[duty])] = encoding.duties[duty];
  }
  head.update({{"target_is_words", encoding.target_is_words},
               {"rows", encoding.rows},
               {"missing", encoding.missing},
               {"ngrams", encoding.ngrams},
               {"char_ngrams", {encoding.fewest_characters, encoding.most_characters}},
               {"text_weight", kTextWeightNames[static_cast<std::size_t>(encoding.text_weight)]},
               {"hash_bits", encoding.hash_bits}});
  head.update(newer_fields(encoding));
  for (const auto& [name, role, mean, format] : encoding.columns) {
    head["columns"].push_back({{"name", name}, {"role", kRoleNames[static_cast<std::size_t>(role)]}});
    if (has_values(role)) head["columns"].back()["mean"] = mean;
    head["columns"].back().update(format_to_json(format));
  }
  std::string text = dump_json(head);
  text.back() = ',';
  text += "\"terms\":[";
  for (std::size_t index = 0; index < encoding.terms.size(); ++index) {
    if (with_shapes || !encoding.terms[index].is_shape()) append_term(encoding, index, text);
  }
  return text += "]}";
}

std::shared_ptr<const Encoding> encoding_from_json(const Json& fields) {
  const auto encoding = std::make_shared<Encoding>();
  try {
    for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty)
      encoding->duties[duty] = fields.value(std::string(kDutyNames[duty]), "");
    encoding->target_is_words = fields.at("target_is_words");
    encoding->rows = fields.at("rows");
    encoding->missing = fields.at("missing");
    encoding->ngrams = up_to(kMostNgramWords, fields.at("ngrams"));
    encoding->most_characters = up_to(kMostNgramCharacters, fields.at("char_ngrams").at(1));
    encoding->fewest_characters = up_to(encoding->most_characters, fields.at("char_ngrams").at(0));
    encoding->text_weight = named<TextWeight>(kTextWeightNames, fields.at("text_weight"));
    encoding->hash_bits = up_to(kMostHashBits, fields.at("hash_bits"));
    for (const Json& column : fields.at("columns"))
      encoding->columns.push_back({column.at("name"), named<Role>(kRoleNames, column.at("role")),
                                   column.value("mean", 0.0), format_from_json(column)});
    read_newer_fields(fields, *encoding);
    require(!encoding->columns.empty() && !encoding->duties[kTarget].empty() && encoding->rows >= 0);
    for (const Json& term : fields.at("terms")) read_term(term, *encoding);
  } catch (const Json::exception&) {
    return nullptr;
  } catch (const Invalid&) {
    return nullptr;
  }
  return encoding;
}

std::shared_ptr<const Encoding> encoding_from_text(std::string_view text) {
  return encoding_from_json(try_parse_json(text));
}

}  // namespace sparsefit
