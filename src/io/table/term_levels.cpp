#include "io/table/term_levels.hpp"

#include "base/text.hpp"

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

LevelKeys::LevelKeys(const Encoding& encoding) : encoding_(encoding) {
  for (const TableTerm& term : encoding.terms) {
    const std::uint64_t seed = checksum(encoding.columns[term.column].name, static_cast<std::uint64_t>(term.kind));
    seeds_.push_back(term.kind == TermKind::cross ? checksum(encoding.columns[term.partner].name, seed) : seed);
    masks_.push_back(encoding.is_hashed(term) ? (std::uint64_t{1} << encoding.hash_bits) - 1 : UINT64_MAX);
  }
}

Buffer<std::uint64_t> LevelKeys::of_features() const {
  Buffer<std::uint64_t> keys(encoding_.levels.size());
  for (std::size_t term = 0; term < encoding_.terms.size(); ++term) {
    const bool are_buckets = encoding_.terms[term].kind == TermKind::hashed;
    for (std::size_t at = encoding_.begin_of(term); at < encoding_.terms[term].end; ++at)
      keys[at] = are_buckets ? *parse_id(encoding_.levels[at]) : of(term, encoding_.levels[at]);
  }
  return keys;
}

void TermLevels::find_spaces(std::string_view cell) {
  write_words(cell, text_);
  find_marks(text_, [](char byte) { return byte == ' '; }, marks_);
}

void TermLevels::find_characters(std::string_view cell) {
  write_words(cell, text_);
  find_marks(text_, [](char byte) { return (byte & 0xC0) != 0x80; }, marks_);
  marks_.push_back(text_.size());
}

}  // namespace sparsefit
