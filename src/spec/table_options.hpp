#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// How a table is read. The fields mean what the flags of the same names do; see docs/tables.md.
namespace sparsefit {

constexpr std::size_t kMostNgramWords = 8;
constexpr std::size_t kMostNgramCharacters = 16;
constexpr std::size_t kMostHashBits = 30;

/// The columns' roles. The cells decide those that are left open.
struct TableOptions {
  std::string target = {};  ///< without one, files to learn from are libsvm data
  std::vector<std::string> numeric = {}, categorical = {}, text = {}, ignore = {}, date = {}, exact = {};
  std::vector<std::string> cross = {};  ///< as A:B
  std::string weight_column = {}, offset_column = {}, exposure_column = {}, group_column = {}, trials_column = {};
  std::vector<std::string> missing = {};
  std::int64_t min_count = 1;
  std::int64_t hash_bits = 0;
  std::vector<std::string> keep = {};
  bool finds_text = false;  ///< a column of sentences is text, and not a category
};

enum class TextWeight : std::uint8_t { tfidf, count, binary };
constexpr std::array<std::string_view, 3> kTextWeightNames{"tfidf", "count", "binary"};

/// The features of a column of text.
struct TextOptions {
  std::size_t ngrams = 1;
  std::size_t fewest_characters = 0;  ///< of an n-gram; 0 for none
  std::size_t most_characters = 0;
  TextWeight text_weight = TextWeight::tfidf;
};

constexpr std::string_view kDelimiters = "\t !#$%&*,/:;@\\^|~\x01\x1F";

/// How a file is written. 0, false and empty leave it to the file.
struct Dialect {
  char delimiter = 0;
  char decimal = 0;  ///< a model has it in its columns' formats instead
  std::string encoding = {};
  std::string date_format = {};
  bool has_no_header = false;

  bool operator==(const Dialect&) const = default;
};

}  // namespace sparsefit
