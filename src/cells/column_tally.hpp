#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "cells/number_cell.hpp"

namespace sparsefit {

/// A cell to show in a message.
struct Example {
  std::string text;
  std::uint64_t line = 0;
  std::string place = {};  ///< set once the line is known within its file
};

using PlaceOf = std::function<std::string(std::uint64_t line)>;

/// The dates of a column, or its numbers with one unit.
struct ValueTally {
  static constexpr std::size_t kWidths = 8;

  Form form = Form::number;
  std::string unit;
  Example first;
  std::uint64_t count = 0;
  std::uint64_t value_bits = 0;  ///< a bit per hash of a value
  std::uint64_t doubtful = 0, doubtful_commas = 0, padded = 0;
  std::array<std::uint64_t, kUnsettled> fitting{};
  std::array<std::uint64_t, kWidths> by_digits{};
  std::uint8_t least_padded_digits = UINT8_MAX;
  bool has_fraction = false, is_grouped = false, is_bracketed = false, has_whole = false;
  bool has_doubtful_zero = false;  ///< as at the end of 1.200
  double largest = 0;
  /// The earliest and the latest date under each order.
  std::array<double, 3> earliest{INFINITY, INFINITY, INFINITY}, latest{-INFINITY, -INFINITY, -INFINITY};

  /// About right up to 40, and never more than 64.
  [[nodiscard]] int distinct() const { return std::popcount(value_bits); }
  void add(const ValueTally& other);
  void add_value(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    value_bits |= std::uint64_t{1} << ((bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> 58);
    largest = std::max(largest, std::fabs(value));
  }
  /// For one that is not padded.
  void add(const ShortNumber& number, std::string_view text) {
    add_value(number.value);
    ++count;
    ++by_digits[std::min(number.digits, kWidths - 1)];
    ++fitting[kPoint];
    fitting[kComma] += number.decimals == 0 || number.is_doubtful() ? 1 : 0;
    doubtful += number.is_doubtful() ? 1 : 0;
    has_doubtful_zero |= number.is_doubtful() && text.back() == '0';
    (number.decimals > 0 ? has_fraction : has_whole) = true;
  }
};

/// What a column's cells look like. It does not depend on what the column is taken for.
class ColumnTally {
 public:
  struct Word {
    Example first;
    std::uint64_t count;
  };
  /// More different words than these are only counted.
  static constexpr std::size_t kMostWords = 64;

  /// For `count` cells with this text, of which the first is on `line`.
  void add(const Cell& cell, std::string_view text, std::uint64_t line, std::uint64_t count = 1);
  /// For values that the caller has tallied.
  void add(const ValueTally& values);
  /// For later rows.
  void add(const ColumnTally& other, const PlaceOf& place_of);
  void clear();

  [[nodiscard]] const std::vector<ValueTally>& values() const { return values_; }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] std::uint64_t word_cells() const { return word_cells_; }
  [[nodiscard]] std::uint64_t words_with_digits() const { return words_with_digits_; }

 private:
  /// Null if there are too many units already.
  ValueTally* find(Form form, std::string_view unit);
  Word* find(std::string_view word);

  std::vector<ValueTally> values_;
  std::vector<Word> words_;
  std::uint64_t word_cells_ = 0;
  std::uint64_t words_with_digits_ = 0;
};

}  // namespace sparsefit
