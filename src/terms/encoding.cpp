#include "terms/encoding.hpp"

#include <algorithm>

#include "terms/level_index.hpp"
#include "terms/term.hpp"

namespace sparsefit {

std::size_t Encoding::term_of(std::uint64_t id) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(terms, id, {}, &TableTerm::end) - terms.begin());
}

std::size_t Encoding::plain_features() const {
  return begin_of(static_cast<std::size_t>(
      std::ranges::partition_point(terms, [](const TableTerm& term) { return !term.is_shape(); }) - terms.begin()));
}

std::string Encoding::name_of(std::uint64_t id) const {
  if (id == 0 || id > levels.size()) return {};
  const Term term(*this, term_of(id));
  return term.rules().name_of(term, levels[id - 1]);
}

std::vector<std::uint64_t> Encoding::ids_of(std::string_view column) const {
  std::vector<std::uint64_t> ids;
  for (const Term& term : terms_of(*this)) {
    if (term.kind == TermKind::hashed || term.title() != column) continue;
    for (std::size_t at = term.begin; at < term.end; ++at) ids.push_back(at + 1);
  }
  return ids;
}

std::vector<std::uint64_t> Encoding::ids_with_units() const {
  std::vector<std::uint64_t> ids;
  for (const Term& term : terms_of(*this)) {
    for (std::size_t at = 0; at < term.rules().count_with_units(term); ++at) ids.push_back(term.begin + at + 1);
  }
  return ids;
}

std::vector<std::uint64_t> Encoding::ids_in(const Encoding& other) const {
  std::map<std::pair<TermKind, std::string>, std::size_t> their_terms;
  for (const Term& term : terms_of(other)) their_terms.emplace(std::pair(term.kind, term.title()), term.index);
  const LevelIndex theirs(other);
  std::vector<std::uint64_t> ids(levels.size());
  std::vector<bool> is_taken(other.levels.size());
  // A level that the other has as it is spelled comes before one that only has its value.
  for (const bool by_value : {false, true}) {
    for (const Term& own : terms_of(*this)) {
      const auto found = their_terms.find({own.kind, own.title()});
      if (found == their_terms.end() || (by_value && !own.rules().matches_by_value())) continue;
      const Term term(other, found->second);
      for (std::size_t at = own.begin; at < own.end; ++at) {
        if (ids[at] != 0) continue;
        const std::uint32_t number = by_value ? theirs.find(term, levels[at]) : theirs.find_exact(term, levels[at]);
        if (number == IdTable::kAbsent || is_taken[number]) continue;
        is_taken[number] = true;
        ids[at] = number + std::uint64_t{1};
      }
    }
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
  for (const Term& term : terms_of(encoding)) {
    if (term.kind == TermKind::hashed) continue;
    if (term.has_partner()) all.push_back({term.title(), std::string(term.kind_name()), ""});
    std::string& detail = (term.has_partner() ? all.back() : all[term.column]).detail;
    detail += (detail.empty() ? "" : ", ") + term.rules().describe(term);
  }
  return all;
}

}  // namespace sparsefit
