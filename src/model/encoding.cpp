#include "model/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace sparsefit {
namespace {

/// Text with one of the marks that join the parts of a name goes in quotes.
std::string guarded(std::string_view text, std::string_view marks) {
  if (text.find_first_of(marks) == std::string_view::npos && !text.starts_with('"')) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string column_part(const Column& column) {
  return guarded(column.name, column.name.starts_with('#') ? "#" : "=:*");
}

std::string level_part(const Column& column, std::string_view level) {
  if (column.role == Role::numeric && level.empty()) return column_part(column);
  return column_part(column) + '=' + guarded(level, "*");
}

std::string cross_name(const Encoding& encoding, const TableTerm& term) {
  return encoding.columns[term.column].name + ':' + encoding.columns[term.partner].name;
}

std::string describe_term(const Encoding& encoding, std::size_t index) {
  const TableTerm& term = encoding.terms[index];
  const std::size_t count = term.end - encoding.begin_of(index);
  if (encoding.is_hashed(term))
    return fmt::format("{} hashed", term.kind == TermKind::characters
                                        ? "characters"
                                        : (term.kind == TermKind::words ? "words" : "levels"));
  if (term.kind == TermKind::number) {
    const auto missing = static_cast<std::uint64_t>(count > 1 ? encoding.counts[term.end - 1] : 0);
    return fmt::format("mean {:.6g}{}", encoding.columns[term.column].mean,
                       missing > 0 ? ", missing in " + counted(missing, "row") : "");
  }
  if (term.kind == TermKind::words) return counted(count, encoding.ngrams > 1 ? "word n-gram" : "word");
  return counted(count, term.kind == TermKind::characters ? "character n-gram" : "level");
}

}  // namespace

bool Encoding::is_hashed(const TableTerm& term) const {
  return hash_bits > 0 && term.kind != TermKind::hashed &&
         (columns[term.column].role != Role::numeric ||
          (term.kind == TermKind::cross && columns[term.partner].role != Role::numeric));
}

std::string Encoding::name_of(std::uint64_t id) const {
  if (id == 0 || id > levels.size()) return {};
  const TableTerm& term = *std::ranges::lower_bound(terms, id, {}, &TableTerm::end);
  const std::string_view level = levels[id - 1];
  if (term.kind == TermKind::hashed) return fmt::format("#{}", level);
  const Column& column = columns[term.column];
  if (term.kind == TermKind::words) return fmt::format("{}:{}", column_part(column), level);
  if (term.kind == TermKind::characters) return fmt::format("{}:[{}]", column_part(column), level);
  if (term.kind != TermKind::cross) return level_part(column, level);
  const std::size_t cut = level.find('\0');
  return level_part(column, level.substr(0, cut)) + '*' + level_part(columns[term.partner], level.substr(cut + 1));
}

std::vector<std::uint64_t> Encoding::ids_of(std::string_view column) const {
  std::vector<std::uint64_t> ids;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const TableTerm& term = terms[index];
    if (term.kind == TermKind::hashed ||
        column != (term.kind == TermKind::cross ? cross_name(*this, term) : columns[term.column].name))
      continue;
    for (std::size_t at = begin_of(index); at < term.end; ++at) ids.push_back(at + 1);
  }
  return ids;
}

std::vector<ColumnSummary> summarise_columns(const Encoding& encoding) {
  std::vector<ColumnSummary> all;
  for (const Column& column : encoding.columns) {
    const auto duty =
        static_cast<std::size_t>(std::ranges::find(encoding.duties, column.name) - encoding.duties.begin());
    const bool is_on_duty = column.role == Role::ignored && duty < kDutyNames.size();
    all.push_back({column.name,
                   std::string(is_on_duty ? kDutyNames[duty] : kRoleNames[static_cast<std::size_t>(column.role)]),
                   duty == kTarget ? (encoding.target_is_words ? "words" : "numbers") : ""});
  }
  for (std::size_t index = 0; index < encoding.terms.size(); ++index) {
    const TableTerm& term = encoding.terms[index];
    if (term.kind == TermKind::hashed) continue;
    if (term.kind == TermKind::cross) all.push_back({cross_name(encoding, term), "cross", ""});
    std::string& detail = (term.kind == TermKind::cross ? all.back() : all[term.column]).detail;
    detail += (detail.empty() ? "" : ", ") + describe_term(encoding, index);
  }
  return all;
}

}  // namespace sparsefit
