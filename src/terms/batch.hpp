#pragma once

#include <vector>

#include "runtime/buffer.hpp"
#include "terms/levels.hpp"

namespace sparsefit {

/// Some rows of a column, as terms see them.
struct BatchColumn {
  static constexpr std::uint32_t kNoWord = UINT32_MAX;

  /// Per row of a numeric or a date column. NaN if it is missing or a word.
  Buffer<double> values;
  /// Per row, its place in `words`. Among values, it is empty unless some row has a word.
  Buffer<std::uint32_t> codes;
  Levels words;  ///< in NFC, and without repeats but in a column of text

  [[nodiscard]] std::string_view word_of(std::size_t row) const { return words[codes[row]]; }
  /// Per word of a categorical column, the rows that have it.
  [[nodiscard]] Buffer<std::uint32_t> count_words() const {
    auto rows = Buffer<std::uint32_t>::zeros(words.size());
    for (const std::uint32_t code : codes) ++rows[code];
    return rows;
  }
};

/// Some rows of a table. No term knows where they came from.
struct Batch {
  std::size_t rows = 0;
  std::vector<BatchColumn> columns;  ///< as in the encoding
  Buffer<std::uint32_t> lines;       ///< per row, for messages
  Buffer<double> weights;            ///< empty if all are 1
};

}  // namespace sparsefit
