#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sparsefit {

bool is_ascii(std::string_view text);

/// Takes a code point off the front of UTF-8 text that is not empty.
std::int32_t take_character(std::string_view& text);

/// Valid UTF-8 in Unicode's composed form, NFC.
std::string composed(std::string_view text);

/// Writes the words of valid UTF-8 text, lower-cased and in NFC, with a space before each and after the last. A word
/// is a run of letters, digits, underscores and combining marks.
void write_words(std::string_view text, std::string& words);

/// Whether it has a character of a script that puts no spaces between words, such as Chinese, Japanese or Thai.
bool has_unspaced_script(std::string_view text);

struct WordPiece {
  std::string_view text;
  bool is_unspaced;
};
/// One character of such a script with its combining marks, or all that comes before the first.
WordPiece first_piece(std::string_view word);

}  // namespace sparsefit
