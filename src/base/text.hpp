#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

/// The whole of `text` as a decimal number in any locale, with an optional '+'. May be infinite or NaN.
std::optional<double> parse_number(std::string_view text);

/// The whole of `text` as a feature id.
std::optional<std::uint64_t> parse_id(std::string_view text);

/// Labels are equal as numbers when both are numbers, and as bytes otherwise.
bool same_label(std::string_view a, std::string_view b);

bool is_utf8(std::string_view text);
std::size_t count_characters(std::string_view text);

/// Whether the path is a device or a pipe, such as /dev/stdin, whose folder is no place for files.
bool names_a_stream(std::string_view path);

/// `text` with control characters and invalid bytes escaped, so that a terminal shows it as text.
std::string printable(std::string_view text);

/// Printable, shortened and in single quotes, for messages.
std::string quote(std::string_view text);

/// One spelling for all texts that differ only in letter case, Unicode form or invisible characters.
std::string folded(std::string_view text);

/// The candidate at the least edit distance, if it is near enough to be what was meant. Letter case, leading dashes
/// and the difference between '-' and '_' do not count.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates);

std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r");

std::vector<std::string> split(std::string_view text, char separator);

/// The first few, printable, with commas between.
std::string listed(std::span<const std::string> items);

/// "1 row", "1,024 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// "12.3 MB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace sparsefit
