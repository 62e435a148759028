#include "terms/vocabulary.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {

void observe_terms(const Encoding& encoding, const Batch& batch, Observations& found) {
  found.clear(encoding.terms.size());
  for (const Term& term : terms_of(encoding)) term.rules().observe(term, batch, found);
}

Vocabulary::Vocabulary(const Encoding& start)
    : start_(start), levels_(start.levels), numbers_(levels_.size()), moments_(start.terms.size()) {
  table_.add(keys_of_features(start), numbers_.data());
  if (table_.size() != levels_.size())
    throw InputError("the prior has one level twice. Restore the file or train again.");
  for (std::size_t term = 0; term < start.terms.size(); ++term) {
    while (terms_.size() < start.terms[term].end) terms_.push_back(static_cast<std::uint32_t>(term));
    if (start.terms[term].kind == TermKind::hashed) hashed_term_ = static_cast<std::uint32_t>(term);
    is_hashed_.push_back(Term(start, term).is_hashed());
  }
  tallies_ = Buffer<Tally>::zeros(levels_.size());
}

void Vocabulary::add(const Observations& found, std::size_t rows) {
  constexpr std::size_t kLookAhead = 16;
  numbers_.resize(found.keys.size());
  table_.add(found.keys, numbers_.data());
  while (tallies_.size() < table_.size()) tallies_.push_back({});
  for (std::size_t at = 0; at < numbers_.size(); ++at) {
    if (at + kLookAhead < numbers_.size()) __builtin_prefetch(&tallies_[numbers_[at + kLookAhead]]);
    const auto [term, first_row, count] = found.places[at];
    if (numbers_[at] == levels_.size()) {
      is_hashed_[term] ? levels_.push_back(std::to_string(found.keys[at])) : levels_.push_back(found.levels[at]);
      terms_.push_back(is_hashed_[term] ? hashed_term_ : term);
    }
    Tally& tally = tallies_[numbers_[at]];
    const std::uint64_t mark = marks_ + term * (rows + 1) + first_row + 1;  // one per batch, term and row
    tally.rows += std::exchange(tally.last_row, mark) != mark ? count : 0;
  }
  for (std::size_t term = 0; term < moments_.size(); ++term) moments_[term].add(found.moments[term]);
  has_unspaced_text_ = has_unspaced_text_ || found.has_unspaced_text;
  rows_ += rows;
  marks_ += moments_.size() * (rows + 1);
}

std::uint64_t Vocabulary::bytes() const {
  constexpr std::uint64_t kBytesPerLevel = 100;
  return kBytesPerLevel * levels_.size();
}

std::vector<Vocabulary::Joined> Vocabulary::write(std::uint64_t least_rows, Encoding& encoding) const {
  const std::size_t old = start_.levels.size();
  std::vector<std::vector<std::uint32_t>> members(start_.terms.size());
  for (std::uint32_t number = 0; number < levels_.size(); ++number) members[terms_[number]].push_back(number);
  encoding.rows = old > 0 ? start_.rows : static_cast<double>(rows_);
  encoding.splits_unspaced = old > 0 ? start_.splits_unspaced : has_unspaced_text_;
  encoding.levels.clear();
  encoding.counts.clear();
  const double scale = (1 + encoding.rows) / static_cast<double>(1 + rows_);
  std::vector<Joined> joined;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Term term(start_, index);
    Findings findings;
    std::tie(findings.moments, findings.rows, findings.least_rows, findings.has_prior) =
        std::tuple(moments_[index], rows_, least_rows, old > 0);
    findings.levels.reserve(members[index].size());
    for (const std::uint32_t number : std::exchange(members[index], {}))
      findings.levels.push_back({levels_[number], tallies_[number].rows, number < old ? number : Findings::kNew});
    term.rules().settle(term, findings);
    for (const auto& [text, rows, in_prior] : findings.levels) {
      encoding.levels.push_back(text);
      encoding.counts.push_back(in_prior != Findings::kNew ? start_.counts[in_prior]
                                                           : static_cast<double>(1 + rows) * scale - 1);
    }
    encoding.terms[index].end = encoding.levels.size();
    if (findings.mean) encoding.columns[term.column].mean = *findings.mean;
    for (std::string& level : findings.dropped) encoding.dropped[term.title()].push_back(std::move(level));
    if (findings.joined.empty()) continue;
    encoding.joins_spellings = encoding.joins_spellings || encoding.hash_bits == 0;
    const auto [spelling, level] = findings.joined[0];
    joined.push_back({index, findings.joined.size(), std::string(spelling), std::string(level)});
  }
  return joined;
}

}  // namespace sparsefit
