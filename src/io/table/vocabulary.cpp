#include "io/table/vocabulary.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sparsefit {

Vocabulary::Vocabulary(const Encoding& start) : start_(start), levels_(start.levels), numbers_(levels_.size()) {
  table_.add(LevelKeys(start).of_features(), numbers_.data());
  if (table_.size() != levels_.size())
    throw InputError("the prior has one level twice. Restore the file or train again.");
  for (std::size_t term = 0; term < start.terms.size(); ++term) {
    while (terms_.size() < start.terms[term].end) terms_.push_back(static_cast<std::uint32_t>(term));
  }
  tallies_ = Buffer<Tally>::zeros(levels_.size());
}

void Vocabulary::add(const Occurrences& found, std::uint64_t rows_before) {
  constexpr std::size_t kLookAhead = 16;
  numbers_.resize(found.keys.size());
  table_.add(found.keys, numbers_.data());
  while (tallies_.size() < table_.size()) tallies_.push_back({});
  for (std::size_t at = 0; at < numbers_.size(); ++at) {
    if (at + kLookAhead < numbers_.size()) __builtin_prefetch(&tallies_[numbers_[at + kLookAhead]]);
    const auto [term, row] = found.places[at];
    if (numbers_[at] == levels_.size()) {
      const bool is_hashed = start_.is_hashed(start_.terms[term]);
      is_hashed ? levels_.push_back(std::to_string(found.keys[at])) : levels_.push_back(found.levels[at]);
      terms_.push_back(is_hashed ? static_cast<std::uint32_t>(start_.terms.size() - 1) : term);
    }
    Tally& tally = tallies_[numbers_[at]];
    const std::uint64_t mark = rows_before + row + 1;
    tally.rows += std::exchange(tally.last_row, mark) != mark ? 1 : 0;
  }
}

std::uint64_t Vocabulary::bytes() const {
  constexpr std::uint64_t kBytesPerLevel = 100;
  return kBytesPerLevel * levels_.size();
}

void Vocabulary::write(std::uint64_t rows, std::uint64_t least_rows, std::span<const std::uint64_t> missing,
                       Encoding& encoding) const {
  const std::size_t old = start_.levels.size();
  std::vector<std::vector<std::uint32_t>> members(start_.terms.size());
  for (std::uint32_t number = 0; number < levels_.size(); ++number) {
    if (number < old || tallies_[number].rows >= least_rows) members[terms_[number]].push_back(number);
  }
  encoding.rows = old > 0 ? start_.rows : static_cast<double>(rows);
  encoding.levels.clear();
  encoding.counts.clear();
  const auto add_new = [&](std::string_view level, std::uint64_t count) {
    encoding.levels.push_back(level);
    encoding.counts.push_back(static_cast<double>(1 + count) * ((1 + encoding.rows) / static_cast<double>(1 + rows)) -
                              1);
  };
  for (std::size_t index = 0; index < members.size(); ++index) {
    TableTerm& term = encoding.terms[index];
    std::vector<std::uint32_t>& own = members[index];
    if (term.kind == TermKind::category || term.kind == TermKind::cross)
      std::ranges::sort(own, {}, [&](std::uint32_t number) { return levels_[number]; });
    for (const std::uint32_t number : own) {
      add_new(levels_[number], tallies_[number].rows);
      if (number < old) encoding.counts.back() = start_.counts[number];
    }
    if (term.kind == TermKind::number && own.empty()) add_new("", rows);
    if (term.kind == TermKind::number && own.size() < 2 && missing[term.column] > 0)
      add_new("missing", missing[term.column]);
    term.end = encoding.levels.size();
  }
}

}  // namespace sparsefit
