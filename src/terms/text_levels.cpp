#include "terms/text_levels.hpp"

#include "base/words.hpp"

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

}  // namespace

std::span<const std::string_view> TextLevels::of(std::string_view cell) {
  write_words(cell, text_);
  levels_.clear();
  term_.kind == TermKind::words ? add_words() : add_characters();
  return levels_;
}

void TextLevels::add_words() {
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

bool TextLevels::add_unspaced(std::string_view word) {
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
void TextLevels::add_characters() {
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

}  // namespace sparsefit
