// A text has a term of words and perhaps, after it, one of characters. Their levels are n-grams, in order of arrival.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/words.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

template <class Test>
void find_marks(std::string_view text, const Test& is_marked, Buffer<std::size_t>& marks) {
  marks.resize(text.size() + 1);
  std::size_t* out = marks.data();
  for (std::size_t at = 0; at < text.size(); ++at) {
    *out = at;
    out += is_marked(text[at]) ? 1 : 0;
  }
  marks.resize(static_cast<std::size_t>(out - marks.data()));
}

/// Finds the n-grams of words or of characters in one cell after another.
class TextLevels {
 public:
  explicit TextLevels(const Term& term) : term_(term) {}

  /// With repeats. They last until the next call.
  std::span<const std::string_view> of(std::string_view cell) {
    write_words(cell, text_);
    levels_.clear();
    term_.kind == TermKind::words ? add_words() : add_characters();
    return levels_;
  }
  [[nodiscard]] bool met_unspaced_text() const { return met_unspaced_; }

 private:
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end) const {
    return {text_.data() + begin, end - begin};
  }

  void add_words() {
    find_marks(text_, [](char byte) { return byte == ' '; }, marks_);
    const bool may_be_unspaced = term_.encoding.splits_unspaced && !is_ascii(text_);
    for (std::size_t first = 0; first + 1 < marks_.size(); ++first) {
      if (may_be_unspaced && add_unspaced(between(marks_[first] + 1, marks_[first + 1]))) continue;
      for (std::size_t last = first + 1; last < marks_.size() && last - first <= term_.encoding.ngrams; ++last) {
        if (may_be_unspaced && has_unspaced_script(between(marks_[last - 1], marks_[last]))) break;
        levels_.push_back(between(marks_[first] + 1, marks_[last]));
      }
    }
  }

  /// Adds its characters, their pairs and the other words in it. False if it has no character of such a script.
  bool add_unspaced(std::string_view word) {
    if (!has_unspaced_script(word)) return false;
    met_unspaced_ = true;
    for (const char* last_character = nullptr; !word.empty();) {
      const auto [piece, is_character] = first_piece(word);
      levels_.push_back(piece);
      if (is_character && last_character != nullptr) levels_.push_back({last_character, piece.data() + piece.size()});
      last_character = is_character ? piece.data() : nullptr;
      word.remove_prefix(piece.size());
    }
    return true;
  }

  /// An n-gram lies within one word and the spaces around it.
  void add_characters() {
    find_marks(text_, [](char byte) { return (byte & 0xC0) != 0x80; }, marks_);
    marks_.push_back(text_.size());
    const Encoding& encoding = term_.encoding;
    for (std::size_t first = 0; first + 1 < marks_.size(); ++first) {
      for (std::size_t length = 1; length <= encoding.most_characters && first + length < marks_.size(); ++length) {
        const bool ends_in_space = text_[marks_[first + length - 1]] == ' ';
        if (length >= encoding.fewest_characters && !(length == 1 && ends_in_space))
          levels_.push_back(between(marks_[first], marks_[first + length]));
        if (length > 1 && ends_in_space) break;
      }
    }
  }

  const Term& term_;
  std::string text_;  ///< the words, with a space before each and after the last
  Buffer<std::size_t> marks_;
  Buffer<std::string_view> levels_;
  bool met_unspaced_ = false;
};

/// The features of a term's n-grams in a batch, with repeats.
struct Ngrams {
  Ngrams(const Term& term, const Batch& batch, const LevelIndex& index) {
    const LevelKey key(term);
    TextLevels levels(term);
    Buffer<std::uint64_t> keys;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const std::string_view level : levels.of(batch.columns[term.column].word_of(row)))
        keys.push_back(key(level));
      starts.push_back(keys.size());
    }
    numbers.resize(keys.size());
    index.find(keys, numbers.data());
  }
  std::span<std::uint32_t> of(std::size_t row) {
    return {numbers.data() + starts[row], numbers.data() + starts[row + 1]};
  }

  Buffer<std::uint32_t> numbers;
  Buffer<std::size_t> starts = Buffer<std::size_t>(1, 0);
};

/// Returns how many are unseen.
std::size_t add_counts(std::span<std::uint32_t> numbers, TextWeight weight, std::span<const double> rarities,
                       FeatureWriter& out) {
  for (const std::uint32_t number : numbers) {
    if (number < rarities.size()) __builtin_prefetch(&rarities[number]);
  }
  std::ranges::sort(numbers);
  std::size_t at = 0;
  for (std::size_t first = 0; at < numbers.size() && numbers[at] != IdTable::kAbsent; ++at) {
    if (at + 1 < numbers.size() && numbers[at + 1] == numbers[at]) continue;
    const auto count = static_cast<double>(at + 1 - std::exchange(first, at + 1));
    out.add(numbers[at], weight == TextWeight::binary ? 1 : count * (rarities.empty() ? 1 : rarities[numbers[at]]));
  }
  return numbers.size() - at;
}

void scale_to_unit_length(std::span<FeatureWriter::Entry> entries) {
  double square = 0;
  for (const auto& entry : entries) square += entry.value * entry.value;
  const double factor = 1 / std::sqrt(square);
  for (auto& entry : entries) entry.value *= factor;
}

class TextRules final : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override {
    if (term.kind == TermKind::words) return term.own().role == Role::text;
    const TableTerm* before = term.index == 0 ? nullptr : &term.encoding.terms[term.index - 1];
    return term.encoding.fewest_characters > 0 && before != nullptr && before->kind == TermKind::words &&
           before->column == term.column;
  }

  void observe(const Term& term, const Batch& batch, Observations& found) const override {
    const LevelKey key(term);
    TextLevels levels(term);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const std::string_view level : levels.of(batch.columns[term.column].word_of(row)))
        found.add(term, key(level), level, row);
    }
    found.has_unspaced_text = found.has_unspaced_text || levels.met_unspaced_text();
  }

  void settle(const Term& /*term*/, Findings& findings) const override { findings.drop_rare_levels(); }

  /// The words write the characters too, since both are scaled together.
  Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const override {
    Gaps gaps;
    if (term.kind == TermKind::characters) return gaps;
    const std::vector<TableTerm>& terms = term.encoding.terms;
    std::vector<Ngrams> parts;
    parts.emplace_back(term, batch, index);
    if (term.index + 1 < terms.size() && terms[term.index + 1].kind == TermKind::characters)
      parts.emplace_back(Term(term.encoding, term.index + 1), batch, index);
    out.add_ragged_block();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      std::size_t unseen = 0;
      for (Ngrams& part : parts) unseen += add_counts(part.of(row), term.encoding.text_weight, index.rarities(), out);
      if (!index.rarities().empty()) scale_to_unit_length(out.open_row());
      gaps.unseen += unseen;
      (unseen > 0 ? gaps.unknown_rows : gaps.missing_rows) += out.open_row().empty() ? 1 : 0;
      out.end_row();
    }
    return gaps;
  }

  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override {
    return term.kind == TermKind::words ? fmt::format("{}:{}", column_part(term.own()), level)
                                        : fmt::format("{}:[{}]", column_part(term.own()), level);
  }
  [[nodiscard]] std::string describe(const Term& term) const override {
    if (term.kind == TermKind::characters)
      return term.is_hashed() ? "characters hashed" : counted(term.size(), "character n-gram");
    return term.is_hashed() ? "words hashed" : counted(term.size(), term.encoding.ngrams > 1 ? "word n-gram" : "word");
  }
};

}  // namespace

const TermRules& text_rules() {
  static const TextRules rules;
  return rules;
}

}  // namespace sparsefit
