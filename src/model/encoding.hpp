#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

enum class Role : std::uint8_t { numeric, categorical, text, ignored };
constexpr std::array<std::string_view, 4> kRoleNames{"numeric", "categorical", "text", "ignored"};

enum class TextWeight : std::uint8_t { tfidf, count, binary };
constexpr std::array<std::string_view, 3> kTextWeightNames{"tfidf", "count", "binary"};

enum class TermKind : std::uint8_t { number, category, words, characters, cross, hashed };
constexpr std::array<std::string_view, 6> kTermNames{"number", "category", "words", "characters", "cross", "hashed"};

constexpr std::size_t kMostNgramWords = 8;
constexpr std::size_t kMostNgramCharacters = 16;
constexpr std::size_t kMostHashBits = 30;

struct Column {
  std::string name;
  Role role = Role::numeric;
  double mean = 0;  ///< what a missing number becomes
};

/// A source of features, with one feature per level. A number has the level "" and perhaps "missing". A cross has the
/// levels of its two columns, with a NUL between. The hashed term's levels are buckets, which all others share.
struct TableTerm {
  TermKind kind = TermKind::number;
  std::size_t column = 0;
  std::size_t partner = 0;  ///< of a cross
  std::size_t end = 0;      ///< its features are those after the last term's, up to this id
};

/// Short texts, end to end.
class Levels {
 public:
  void push_back(std::string_view level) { ends_.push_back(text_.append(level).size()); }
  [[nodiscard]] std::size_t size() const { return ends_.size() - 1; }
  [[nodiscard]] std::string_view operator[](std::size_t at) const {
    return {text_.data() + ends_[at], ends_[at + 1] - ends_[at]};
  }
  void clear() {
    text_.clear();
    ends_.resize(1);
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_{0};
};

/// The columns that say something about a row and not about its features. An empty name means none.
enum Duty : std::uint8_t { kTarget, kWeight, kOffset, kExposure, kGroup };
constexpr std::array<std::string_view, 5> kDutyNames{"target", "weight", "offset", "exposure", "group"};

/// What a user chooses about an encoding, and a model keeps.
struct Recipe {
  std::array<std::string, kDutyNames.size()> duties = {};
  std::vector<std::string> missing = {};  ///< beside the usual marks
  std::size_t ngrams = 1;
  std::size_t fewest_characters = 0;  ///< of an n-gram; 0 for none
  std::size_t most_characters = 0;
  TextWeight text_weight = TextWeight::tfidf;
  std::size_t hash_bits = 0;

  [[nodiscard]] bool has_offsets() const { return !duties[kOffset].empty() || !duties[kExposure].empty(); }
};

/// How the rows of a table become features. Feature id j has levels[j − 1] and counts[j − 1].
struct Encoding : Recipe {
  bool target_is_words = false;
  double rows = 0;  ///< that it was made from
  std::vector<Column> columns;
  std::vector<TableTerm> terms;
  Levels levels;
  std::vector<double> counts;  ///< of the rows that had the level

  [[nodiscard]] std::size_t begin_of(std::size_t term) const { return term == 0 ? 0 : terms[term - 1].end; }
  /// Whether its levels go to the hashed term.
  [[nodiscard]] bool is_hashed(const TableTerm& term) const;
  /// No two features share one. Empty for an id that is no feature.
  [[nodiscard]] std::string name_of(std::uint64_t id) const;
  /// The features of a column, or of a cross that is written A:B.
  [[nodiscard]] std::vector<std::uint64_t> ids_of(std::string_view column) const;
};

struct ColumnSummary {
  std::string name, role, detail;
};

/// How each column and each cross was understood.
std::vector<ColumnSummary> summarise_columns(const Encoding& encoding);

}  // namespace sparsefit
