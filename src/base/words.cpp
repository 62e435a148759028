#include "base/words.hpp"

#include <utf8proc.h>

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

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char byte : text) all |= static_cast<unsigned char>(byte);
  return all < 0x80;
}

std::string composed(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(bytes(text), std::ssize(text), &mapped, UTF8PROC_COMPOSE);
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  return length < 0 ? std::string(text) : std::string(mapped, mapped + length);
}

void write_words(std::string_view text, std::string& words) {
  if (is_ascii(text)) return write_ascii_words(text, words);
  const std::string whole = composed(text);
  words = " ";
  for (std::string_view rest = whole; !rest.empty();) {
    utf8proc_int32_t letter = 0;
    const auto length = utf8proc_iterate(bytes(rest), std::ssize(rest), &letter);
    rest.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
    const utf8proc_category_t category = utf8proc_category(letter);
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    const bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO && !is_mark;
    if (is_letter || letter == '_' || (is_mark && words.back() != ' ')) {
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
