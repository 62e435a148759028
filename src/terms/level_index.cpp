#include "terms/level_index.hpp"

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

CellKey::CellKey(const Term& term, const CellParser& parser)
    : term_(term), parser_(parser), key_(term), by_identity_(term.is_hashed() && term.encoding.joins_spellings) {}

Buffer<std::uint64_t> keys_of_features(const Encoding& encoding) {
  Buffer<std::uint64_t> keys(encoding.levels.size());
  for (const Term& term : terms_of(encoding)) {
    const LevelKey key(term);
    for (std::size_t at = term.begin; at < term.end; ++at)
      keys[at] = term.kind == TermKind::hashed ? *parse_id(encoding.levels[at]) : key(encoding.levels[at]);
  }
  return keys;
}

LevelIndex::LevelIndex(const Encoding& encoding)
    : parser_(encoding.parser()), shapes_(&encoding), respelled_(encoding.terms.size()) {
  Buffer<std::uint32_t> numbers(encoding.levels.size());
  exact_.reserve(numbers.size());
  exact_.add(keys_of_features(encoding), numbers.data());
  if (exact_.size() != numbers.size())
    throw InputError("the model has one level twice. Restore the file or train again.");
  for (const Term& term : terms_of(encoding)) {
    if (term.rules().matches_by_value() && term.size() > (term.kind == TermKind::number ? 1 : 0))
      respelled_[term.index] = std::make_unique<Respelled>();
  }
  if (encoding.text_weight != TextWeight::tfidf || std::ranges::count(encoding.columns, Role::text, &Column::role) == 0)
    return;
  rarities_.resize(numbers.size());
  parallel_elements(numbers.size(), [&](std::size_t at) {
    rarities_[at] = 1 + std::log((1 + encoding.rows) / (1 + encoding.counts[at]));
  });
}

std::uint32_t LevelIndex::find_exact(const Term& term, std::string_view level) const {
  const std::uint64_t key = term.kind == TermKind::hashed ? parse_id(level).value_or(0) : CellKey(term, parser_)(level);
  std::uint32_t number = 0;
  find({&key, 1}, &number);
  return number;
}

std::array<std::uint64_t, 2> LevelIndex::loose_keys(const Term& term, std::string_view level) const {
  // Seeds that lie close together would give short texts such as #10 and #13 one key.
  constexpr std::array<std::uint64_t, 2> kSeeds{0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F};
  return {checksum(identity_of(term, level, parser_), kSeeds[0]), checksum(value_of(term, level, parser_), kSeeds[1])};
}

std::uint32_t LevelIndex::find_respelled(const Term& term, std::string_view level) const {
  Respelled* own = respelled_[term.index].get();
  if (own == nullptr) return IdTable::kAbsent;
  std::array<std::uint32_t, 2> numbers{};
  const auto add = [&](std::string_view known, std::uint32_t feature) {
    own->keys.add(loose_keys(term, known), numbers.data());
    for (const std::uint32_t number : numbers) {
      if (number < own->features.size()) {
        own->features[number] = IdTable::kAbsent;
      } else {
        own->features.push_back(feature);
      }
    }
  };
  std::call_once(own->is_made, [&] {
    for (std::size_t at = term.begin; at < term.end; ++at)
      add(term.encoding.levels[at], static_cast<std::uint32_t>(at));
    if (const auto dropped = term.encoding.dropped.find(term.title()); dropped != term.encoding.dropped.end()) {
      for (const std::string& rare : dropped->second) add(rare, IdTable::kAbsent);
    }
  });
  own->keys.find(loose_keys(term, level), numbers.data());
  for (const std::uint32_t number : numbers) {
    if (number != IdTable::kAbsent && own->features[number] != IdTable::kAbsent) return own->features[number];
  }
  return IdTable::kAbsent;
}

std::uint32_t LevelIndex::find(const Term& term, std::string_view level) const {
  const std::uint32_t number = find_exact(term, level);
  return number != IdTable::kAbsent ? number : find_respelled(term, level);
}

std::optional<std::uint64_t> LevelIndex::id_named(const Encoding& encoding, std::string_view name) const {
  const std::size_t cut = name.find('=');
  const std::string column = folded(name.substr(0, cut));
  for (const Term& term : terms_of(encoding)) {
    if (!term.rules().matches_by_value() || term.kind == TermKind::cross || term.is_hashed() ||
        folded(term.own().name) != column)
      continue;
    if (cut == std::string_view::npos)
      return has_values(term.own().role) ? std::optional(term.begin + 1) : std::nullopt;
    const std::uint32_t number = find(term, name.substr(cut + 1));
    if (number != IdTable::kAbsent) return number + std::uint64_t{1};
  }
  return std::nullopt;
}

Buffer<std::uint32_t> LevelIndex::find(const Term& term, const Levels& levels) const {
  const CellKey key(term, parser_);
  Buffer<std::uint64_t> keys(levels.size());
  Buffer<std::uint32_t> numbers(levels.size());
  for (std::size_t at = 0; at < levels.size(); ++at) keys[at] = key(levels[at]);
  find(keys, numbers.data());
  for (std::size_t at = 0; at < levels.size(); ++at) {
    if (numbers[at] == IdTable::kAbsent) numbers[at] = find_respelled(term, levels[at]);
  }
  return numbers;
}

}  // namespace sparsefit
