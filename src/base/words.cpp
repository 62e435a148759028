#include "base/words.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace sparsefit {
namespace {

/// Per ASCII character, its lower case, or a space if it is no part of a word.
constexpr auto kWordLetters = [] {
  std::array<char, 128> letters{};
  for (std::size_t code = 0; code < letters.size(); ++code) {
    const auto lower = static_cast<char>(code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code);
    letters[code] = (lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9') || lower == '_' ? lower : ' ';
  }
  return letters;
}();

const utf8proc_uint8_t* bytes(std::string_view text) { return reinterpret_cast<const utf8proc_uint8_t*>(text.data()); }

void write_ascii_words(std::string_view text, std::string& words) {
  words.resize(text.size() + 2);
  char* out = words.data();
  char last = *out++ = ' ';
  for (const char given : text) {
    const char letter = *out = kWordLetters[static_cast<unsigned char>(given)];
    out += (letter != ' ' ? 1 : 0) | (last != ' ' ? 1 : 0);
    last = letter;
  }
  if (last != ' ') *out++ = ' ';
  words.resize(static_cast<std::size_t>(out - words.data()));
}

bool is_unspaced(utf8proc_int32_t letter) {
  // Thai and Lao, Myanmar, Khmer, kana, and the blocks of Han.
  constexpr std::array<std::pair<int, int>, 9> kBlocks{{{0xE00, 0xEFF},
                                                        {0x1000, 0x109F},
                                                        {0x1780, 0x17FF},
                                                        {0x3005, 0x30FF},
                                                        {0x31F0, 0x31FF},
                                                        {0x3400, 0x9FFF},
                                                        {0xF900, 0xFAFF},
                                                        {0xFF66, 0xFF9F},
                                                        {0x20000, 0x3FFFF}}};
  return letter >= kBlocks[0].first && std::ranges::any_of(kBlocks, [&](const auto& block) {
           return letter >= block.first && letter <= block.second;
         });
}

bool is_mark(utf8proc_int32_t letter) {
  const utf8proc_category_t category = utf8proc_category(letter);
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

}  // namespace

std::int32_t take_character(std::string_view& text) {
  utf8proc_int32_t letter = 0;
  const auto length = utf8proc_iterate(bytes(text), std::ssize(text), &letter);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return letter;
}

bool has_unspaced_script(std::string_view text) {
  while (!text.empty()) {
    if (is_unspaced(take_character(text))) return true;
  }
  return false;
}

WordPiece first_piece(std::string_view word) {
  std::string_view rest = word;
  const bool is_character = is_unspaced(take_character(rest));
  for (std::string_view after = rest; !after.empty(); rest = after) {
    const std::int32_t letter = take_character(after);
    if (!is_mark(letter) && (is_character || is_unspaced(letter))) break;
  }
  return {word.substr(0, word.size() - rest.size()), is_character};
}

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char byte : text) all |= static_cast<unsigned char>(byte);
  return all < 0x80;
}

std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(bytes(text), std::ssize(text), &mapped, UTF8PROC_COMPOSE);
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  return length < 0 ? std::string(text) : std::string(mapped, mapped + length);
}

void write_words(std::string_view text, std::string& words) {
  if (is_ascii(text)) return write_ascii_words(text, words);
  const std::string whole = composed(text);
  words.assign(1, ' ');
  for (std::string_view rest = whole; !rest.empty();) {
    const std::int32_t letter = take_character(rest);
    const utf8proc_category_t category = utf8proc_category(letter);
    const bool is_in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    if (is_mark(letter) ? words.back() != ' ' : is_in_word || letter == '_') {
      std::array<utf8proc_uint8_t, 4> lower{};
      words.append(lower.begin(), lower.begin() + utf8proc_encode_char(utf8proc_tolower(letter), lower.data()));
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  if (words.back() != ' ') words += ' ';
  words = composed(words);  // some letters compose only in lower case
}

}  // namespace sparsefit
