#include "io/libsvm/row_parser.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "cells/number_cell.hpp"
#include "io/libsvm/token_faults.hpp"

namespace sparsefit {
namespace {

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

/// The bytes of the space, tab, no-break space or byte-order mark at `at`, or 0.
std::size_t blank_length(const char* at) {
  if (*at == ' ' || *at == '\t') return 1;
  if (static_cast<unsigned char>(*at) < 0xC2) return 0;
  if (std::memcmp(at, "\xC2\xA0", 2) == 0) return 2;
  return std::memcmp(at, "\xEF\xBB\xBF", 3) == 0 || std::memcmp(at, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

const char* skip_blanks(const char* at) {
  while (const std::size_t length = blank_length(at)) at += length;
  return at;
}

bool ends_row(const char* at) { return is_line_end(*at) || *at == '#'; }

const char* next_line(const char* at) {
  while (!is_line_end(*at)) ++at;
  return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

/// A '#' ends a token only after a digit or a point, so that "1:2#note" has a comment and "C#" is a label.
std::string_view token_at(const char* start) {
  const char* end = start;
  while (*end > '#' && *end < 0x7F) ++end;
  const auto starts_comment = [&] { return *end == '#' && end > start && (is_digit(end[-1]) || end[-1] == '.'); };
  while (!is_line_end(*end) && blank_length(end) == 0 && !starts_comment()) ++end;
  return {start, end};
}

/// Reads up to eight digits at once and returns how many there were.
[[gnu::always_inline]] inline unsigned read_digits(const char* at, std::uint64_t& number) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= 0x3030303030303030U;
  const std::uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
  const auto count = static_cast<unsigned>(std::countr_zero(others)) / 8;
  word = count == 0 ? 0 : word << (64 - 8 * count);
  word = (word * 2561 >> 8) & 0x00FF00FF00FF00FFU;  // pairs, then fours, then all eight
  word = (word * 6553601 >> 16) & 0x0000FFFF0000FFFFU;
  number = word * 42949672960001U >> 32;
  return count;
}

constexpr auto kPowersOfTen = [] {
  std::array<std::int64_t, kExactDigits + 1> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

/// The same for up to 16.
[[gnu::always_inline]] inline unsigned read_integer(const char* at, std::uint64_t& number) {
  const unsigned digits = read_digits(at, number);
  if (digits < 8) return digits;
  std::uint64_t rest = 0;
  const unsigned more = read_digits(at + 8, rest);
  number = number * kPowersOfTen[more] + rest;
  return digits + more;
}

bool ends_value(char letter) { return letter == ' ' || is_line_end(letter); }

/// As read_short_number, eight digits at a time. Returns the value's end, or null if it has another form.
[[gnu::always_inline]] inline const char* read_short_value(const char* at, double& value) {
  std::uint64_t whole = *at - '0';
  std::uint64_t fraction = 0;
  unsigned digits = 1;
  bool is_negative = false;
  // With a branch for the usual 0.123, the place of its fraction does not wait for these bytes.
  if (whole >= 10 || at[1] != '.') {
    is_negative = *at == '-';
    at += is_negative ? 1 : 0;
    digits = read_integer(at, whole);
  }
  at += digits;
  unsigned decimals = 0;
  if (*at == '.') {
    decimals = read_integer(at + 1, fraction);
    at += 1 + decimals;
  }
  if (digits == 0 || digits + decimals > kExactDigits || !ends_value(*at)) return nullptr;
  const auto all = static_cast<std::int64_t>(whole * kPowersOfTen[decimals] + fraction);
  value = static_cast<double>(is_negative ? -all : all) / static_cast<double>(kPowersOfTen[decimals]);
  return at;
}

class RowParser {
 public:
  RowParser(std::string_view text, RowStart start, ParsedRows& rows)
      : at_(std::to_address(text.begin())), end_(std::to_address(text.end())), start_(start), rows_(rows) {}

  void parse(bool may_start_with_counts) {
    for (; at_ < end_; skip_comment(), ++rows_.lines) {
      line_start_ = at_;
      at_ = skip_blanks(at_);
      if (ends_row(at_)) {
        *at_ == '#' ? check_comment() : take_blank_line();
        continue;
      }
      first_in_file_ = std::exchange(may_start_with_counts, false);
      if (first_in_file_ && read_counts()) continue;
      if (has_label(start_)) has_label_list(start_) ? read_label_list() : read_label();
      read_features();
      rows_.offsets.push_back(filled_);
    }
  }

 private:
  [[noreturn]] void fail(std::string_view token, std::string message) const {
    throw TextFault{rows_.lines, count_characters({line_start_, std::to_address(token.begin())}) + 1,
                    std::move(message)};
  }

  /// Moves on to the next line. Zeros, as a crash leaves in a file, must not hide rows inside a comment.
  void skip_comment() {
    for (; !is_line_end(*at_); ++at_) {
      if (*at_ == '\0') fail({at_, 1}, "a NUL byte in a comment: binary content or a damaged file. Check the file.");
    }
    at_ = next_line(at_);
  }

  void take_blank_line() {
    if (start_ == RowStart::nothing) rows_.blank_lines.add(rows_.lines);
    if (start_ == RowStart::nothing_even_if_blank) rows_.offsets.push_back(filled_);
  }

  /// At a '#' where a label starts or goes on. "#sport 1:1" is a comment, but looks like a row.
  void check_comment() {
    if (!has_label(start_) || blank_length(at_ + 1) > 0) return;
    const char* after = at_;
    while (!is_line_end(*after) && blank_length(after) == 0) ++after;
    if (is_id_and_value(token_at(skip_blanks(after)))) rows_.hashed_labels.add(rows_.lines);
  }

  bool read_counts() {
    std::vector<std::uint64_t> counts;
    for (const char* at = at_; !ends_row(at);) {
      const std::string_view token = token_at(at);
      const auto count = parse_id(token);
      if (!count || counts.size() == 3) return false;
      counts.push_back(*count);
      at = skip_blanks(at + token.size());
    }
    if (counts.size() < 2) return false;
    rows_.promised_rows = counts[0];
    rows_.counts_line = rows_.lines;
    return true;
  }

  void read_label() {
    const std::string_view token = token_at(at_);
    at_ += token.size();
    if (*at_ == '#') check_comment();
    const std::size_t colon = token.find(':');
    if (colon != std::string_view::npos) check_label(token);
    take_label(token.substr(0, colon), token);
    if (has_weight(start_)) take_weight(token);
  }

  /// A row that starts with a pair has no labels. With weights, only a blank before it tells it from label:weight.
  void read_label_list() {
    std::string_view token = token_at(at_);
    const auto is_pair = [&] { return token.find(':') != std::string_view::npos; };
    if (is_pair() && (!has_weight(start_) || at_ > line_start_ || token.starts_with("qid:"))) token = {};
    for (bool goes_on = !token.empty(); goes_on;) {
      at_ += token.size();
      if (is_pair()) check_label(token);
      for (std::string_view list = token.substr(0, token.find(':')); !list.empty();) {
        const std::string_view label = list.substr(0, list.find(','));
        if (!label.empty()) take_label(label, token);
        list.remove_prefix(std::min(label.size() + 1, list.size()));
      }
      if (!token.ends_with(',')) break;
      token = token_at(at_ = skip_blanks(at_));
      goes_on = !ends_row(at_) && (!is_pair() || has_weight(start_));
    }
    if (has_weight(start_)) take_weight(token);
    rows_.label_ends.push_back(rows_.labels.size());
  }

  void check_label(std::string_view token) const {
    if (auto fault = label_fault(token, start_)) fail(token, *fault);
  }

  void take_label(std::string_view label, std::string_view token) {
    const auto number = label.size() == 1 && is_digit(label[0]) ? label[0] - '0' : parse_number(label);
    if (!number || !std::isfinite(*number)) check_label(has_label_list(start_) ? label : token);
    rows_.labels.push_back(number.value_or(0) + 0.0);  // adding zero turns −0 into 0
    rows_.label_tokens.push_back({label, static_cast<std::uint32_t>(rows_.lines), !number});
  }

  void take_weight(std::string_view token) {
    const std::size_t colon = token.find(':');
    rows_.weights.push_back(colon == std::string_view::npos ? 1 : parse_number(token.substr(colon + 1)).value_or(1));
  }

  void read_features() {
    const std::uint64_t first = filled_;
    for (;;) {
      read_plain_pairs();
      at_ = skip_blanks(at_);
      if (ends_row(at_)) break;
      read_any_token(filled_ == first);
    }
    const std::uint64_t* ids = rows_.ids.data();
    if (std::adjacent_find(ids + first, ids + filled_, std::greater_equal<>()) != ids + filled_) sort_row(first);
    if (std::exchange(has_zeros_, false)) drop_zeros(first);
  }

  /// The hot loop: one space, up to 16 digits, a colon and a finite non-zero number. Stops at anything else.
  void read_plain_pairs() {
    const char* at = at_;
    std::uint64_t* ids = rows_.ids.data();
    double* values = rows_.values.data();
    std::uint64_t filled = filled_;
    bool are_short = true;
    while (*at == ' ') {
      std::uint64_t id = 0;
      const unsigned digits = read_integer(at + 1, id);
      const char* next = at + digits + 2;
      if (digits == 0 || next[-1] != ':') break;
      double value = 1;
      if (next[0] == '1' && (next[1] == ' ' || next[1] == '\n')) {
        ++next;
      } else if (const char* end = are_short ? read_short_value(next, value) : nullptr) {
        next = end;
      } else {
        are_short = false;
        const auto [after, error] = fast_float::from_chars(next, end_, values[filled]);
        value = values[filled];
        if (error != std::errc() || !ends_value(*after) || !std::isfinite(value)) break;
        next = after;
      }
      if (value == 0) break;
      ids[filled] = id;
      values[filled++] = value;
      at = next;
    }
    at_ = at;
    filled_ = filled;
  }

  void read_any_token(bool before_features) {
    const std::string_view token = token_at(at_);
    at_ += token.size();
    if (token.starts_with("qid:") && token.size() > 4 && std::ranges::all_of(token.substr(5), is_digit) &&
        (is_digit(token[4]) || (token[4] == '-' && token.size() > 5))) {
      return take_group(token.substr(4));
    }
    const std::size_t colon = token.find(':');
    const auto id = parse_id(token.substr(0, colon));
    const auto value = colon == std::string_view::npos ? std::nullopt : parse_number(token.substr(colon + 1));
    if (!id || !value || !std::isfinite(*value)) {
      const std::string_view line(line_start_, next_line(at_));
      fail(token, pair_fault(token, {line, start_, before_features, first_in_file_}));
    }
    has_zeros_ = has_zeros_ || *value == 0;
    rows_.ids[filled_] = *id;
    rows_.values[filled_++] = *value;
  }

  void take_group(std::string_view digits) {
    while (rows_.groups.size() <= rows_.size()) rows_.groups.push_back(kNoGroup);
    std::uint64_t group = 0;
    for (const char digit : digits) group = 10 * group + (is_digit(digit) ? static_cast<unsigned>(digit - '0') : 0);
    rows_.groups[rows_.size()] = digits[0] == '-' ? ~group : group;
  }

  void sort_row(std::uint64_t first) {
    pairs_.clear();
    for (auto entry = first; entry < filled_; ++entry) pairs_.emplace_back(rows_.ids[entry], rows_.values[entry]);
    std::sort(pairs_.begin(), pairs_.end());
    filled_ = first;
    for (const auto& [id, value] : pairs_) {
      if (filled_ == first || rows_.ids[filled_ - 1] != id) {
        rows_.ids[filled_] = id;
        rows_.values[filled_++] = value;
        continue;
      }
      ++rows_.repeated_ids;
      has_zeros_ = true;
      rows_.values[filled_ - 1] += value;
      if (!std::isfinite(rows_.values[filled_ - 1])) {
        fail({line_start_, 1}, "the values of the repeated id " + std::to_string(id) + " overflow. Rescale them.");
      }
    }
  }

  void drop_zeros(std::uint64_t first) {
    const std::uint64_t end = std::exchange(filled_, first);
    for (auto entry = first; entry < end; ++entry) {
      if (rows_.values[entry] == 0) continue;
      rows_.ids[filled_] = rows_.ids[entry];
      rows_.values[filled_++] = rows_.values[entry];
    }
  }

  const char* at_;
  const char* end_;
  const char* line_start_ = nullptr;
  RowStart start_;
  ParsedRows& rows_;
  std::uint64_t filled_ = 0;
  bool first_in_file_ = false;
  bool has_zeros_ = false;
  std::vector<std::pair<std::uint64_t, double>> pairs_;
};

}  // namespace

void ParsedRows::classify_values() {
  const ValueSurvey survey = survey_values(std::span<const double>(values));
  range = survey.range;
  value_type = survey.fits_floats ? ValueType::floats : ValueType::doubles;
  if (range.lowest >= 1 && range.highest <= 1) value_type = ValueType::ones;
}

void ParsedRows::clear() {
  offsets.clear();
  offsets.push_back(0);
  ids.clear();
  values.clear();
  labels.clear();
  label_tokens.clear();
  label_ends.clear();
  weights.clear();
  row_offsets.clear();
  groups.clear();
  left_out.clear();
  kept.clear();
  lines = repeated_ids = 0;
  blank_lines = hashed_labels = {};
  promised_rows.reset();
  labels_are_unspelled = false;
}

void parse_rows(std::string_view text, RowStart start, bool may_start_with_counts, ParsedRows& rows) {
  rows.clear();
  const std::size_t most_pairs = text.size() / 4 + 1;  // the shortest is "1:1 "
  rows.ids.resize(most_pairs);
  rows.values.resize(most_pairs);
  RowParser(text, start, rows).parse(may_start_with_counts);
  rows.ids.resize(rows.offsets[rows.size()]);
  rows.values.resize(rows.ids.size());
  while (!rows.groups.empty() && rows.groups.size() < rows.size()) rows.groups.push_back(kNoGroup);
  rows.classify_values();
}

bool has_content(std::string_view text) {
  for (const char* at = text.data(); at < text.data() + text.size(); at = next_line(at)) {
    if (!ends_row(skip_blanks(at))) return true;
  }
  return false;
}

}  // namespace sparsefit
