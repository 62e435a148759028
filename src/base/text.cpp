#include "base/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "base/words.hpp"

namespace sparsefit {
namespace {

/// The length of the UTF-8 character that starts `text`, or 0 if it is malformed.
std::size_t character_length(std::string_view text) {
  utf8proc_int32_t character = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
  return length > 0 ? static_cast<std::size_t>(length) : 0;
}

/// The letters to insert or delete to turn one word into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto fold = [](char letter) { return letter == '-' ? '_' : std::tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> distances(b.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = distances[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (fold(letter) == fold(b[j - 1]) ? 0 : 2);
      diagonal = distances[j];
      distances[j] = std::min({replaced, distances[j] + 1, distances[j - 1] + 1});
    }
  }
  return distances.back();
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_id(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return id;
}

bool same_label(std::string_view a, std::string_view b) {
  const auto number = parse_number(a);
  return a == b || (number && number == parse_number(b));
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

bool names_a_stream(std::string_view path) { return path.starts_with("/dev/") && !path.starts_with("/dev/shm/"); }

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    const bool is_c1_control = length == 2 && lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    if (length == 0 || lead < 0x20 || lead == 0x7F || is_c1_control) {
      shown += fmt::format("\\x{:02x}", lead);
      text.remove_prefix(1);
    } else {
      shown += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 48;
  return fmt::format("'{}{}'", printable(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

std::string folded(std::string_view text) {
  if (is_ascii(text)) {
    std::string lower(text);
    for (char& letter : lower)
      letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
    return lower;
  }
  constexpr auto kOptions = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                                   static_cast<utf8proc_option_t>(kOptions));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  return length < 0 ? std::string(text) : std::string(mapped, mapped + length);
}

std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates) {
  // This admits one swap in a word of four letters, and not two unrelated words that share a few.
  constexpr double kFarthest = 0.25;
  const auto bare = [](std::string_view name) {
    return name.substr(std::min(name.find_first_not_of('-'), name.size()), 100);
  };
  const auto distance = [&](std::string_view candidate) {
    const std::string_view a = bare(word);
    const std::string_view b = bare(candidate);
    const double share = static_cast<double>(edit_distance(a, b)) / static_cast<double>(a.size() + b.size());
    // One word may abbreviate the other, as "tol" does "tolerance".
    const std::size_t shorter = std::min(a.size(), b.size());
    const bool abbreviates = shorter >= 3 && edit_distance(a.substr(0, shorter), b.substr(0, shorter)) == 0;
    return abbreviates ? share * kFarthest : share;
  };
  const std::string_view best = *std::ranges::min_element(candidates, {}, distance);
  return distance(best) <= kFarthest ? std::optional(best) : std::nullopt;
}

std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char letter : text) {
    if (letter == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

std::string listed(std::span<const std::string> items) {
  constexpr std::size_t kMostShown = 10;
  std::string text;
  for (const std::string& item : items.first(std::min(items.size(), kMostShown))) {
    text += (text.empty() ? "" : ", ") + printable(item);
  }
  return items.size() > kMostShown ? text + ", ..." : text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t cut = digits.size(); cut > 3; cut -= 3) digits.insert(cut - 3, 1, ',');
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : plural);
}

std::string format_bytes(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 1e6) return fmt::format("{:.1f} MB", size / 1e6);
  return size >= 1e3 ? fmt::format("{:.1f} kB", size / 1e3) : counted(bytes, "byte");
}

}  // namespace sparsefit
