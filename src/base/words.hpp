#pragma once

#include <string>
#include <string_view>

namespace sparsefit {

bool is_ascii(std::string_view text);

/// Valid UTF-8 in Unicode's composed form, NFC.
std::string composed(std::string_view text);

/// Writes the words of valid UTF-8 text, lower-cased and in NFC, with a space before each and after the last. A word
/// is a run of letters, digits, underscores and combining marks.
void write_words(std::string_view text, std::string& words);

}  // namespace sparsefit
