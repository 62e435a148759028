#pragma once

#include <cmath>
#include <functional>
#include <ranges>

#include "base/compensated.hpp"
#include "terms/batch.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

class Expression;
class FeatureWriter;
class LevelIndex;
class TermRules;

/// A term within its encoding.
struct Term {
  Term(const Encoding& whole, std::size_t place);

  [[nodiscard]] const TermRules& rules() const;
  [[nodiscard]] const Column& own() const { return encoding.columns[column]; }
  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] std::string_view kind_name() const { return kTermNames[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] bool has_partner() const { return kind == TermKind::cross || kind == TermKind::pair; }
  /// The column's name, or A:B.
  [[nodiscard]] std::string title() const;
  /// Whether its levels go to the hashed term.
  [[nodiscard]] bool is_hashed() const;

  const Encoding& encoding;
  std::size_t index;
  std::size_t begin;  ///< of its levels
  // As in TableTerm.
  TermKind kind;
  std::size_t column, partner, end;
  std::span<const ShapeAxis> axes;
};

inline auto terms_of(const Encoding& encoding) {
  return std::views::iota(std::size_t{0}, encoding.terms.size()) |
         std::views::transform([&encoding](std::size_t index) { return Term(encoding, index); });
}

/// A level is known by a 64-bit hash of its term and its text or, if it is hashed, by its bucket. Stored models depend
/// on the buckets, so this must never change.
class LevelKey {
 public:
  explicit LevelKey(const Term& term);
  [[nodiscard]] std::uint64_t operator()(std::string_view level) const;

 private:
  std::uint64_t seed_, mask_;
};

/// The values of a numeric or a date column, weighted by their rows.
struct Moments {
  CompensatedSum weight, sum;
  double lowest = INFINITY, highest = -INFINITY;

  void add(const Moments& other);
};

/// What the terms found in one batch.
struct Observations {
  struct Place {
    std::uint32_t term, first_row, rows;
  };
  Buffer<std::uint64_t> keys;  ///< with repeats
  Buffer<Place> places;
  Levels levels;
  std::vector<Moments> moments;  ///< per term
  bool has_unspaced_text = false;

  /// A level counts once for each `first_row`, so a term with several per row gives them in the order of the rows.
  void add(const Term& term, std::uint64_t key, std::string_view level, std::size_t first_row, std::size_t rows = 1) {
    keys.push_back(key);
    places.push_back({static_cast<std::uint32_t>(term.index), static_cast<std::uint32_t>(first_row),
                      static_cast<std::uint32_t>(rows)});
    levels.push_back(level);
  }
  void clear(std::size_t terms);
};

/// What all batches showed of a term, which its rules turn into its features.
struct Findings {
  static constexpr std::uint32_t kNew = UINT32_MAX;
  struct Level {
    std::string_view text;
    std::uint64_t rows = 0;
    std::uint32_t in_prior = kNew;  ///< a prior's levels all stay
  };
  std::vector<Level> levels;
  Moments moments;
  std::uint64_t rows = 0;
  std::uint64_t least_rows = 1;  ///< of --min-count
  bool has_prior = false;

  std::optional<double> mean;                                         ///< for the column
  std::vector<std::pair<std::string_view, std::string_view>> joined;  ///< a spelling, and the level that took it
  std::vector<std::string> dropped;                                   ///< see Encoding

  /// Makes one level of the spellings that have one identity. It has the commonest of them, or the prior's.
  void join_spellings(const Term& term);
  void join_spellings(const CellParser& parser, const std::function<std::string(std::string_view)>& identity);
  [[nodiscard]] bool is_rare(const Level& level) const { return level.in_prior == kNew && level.rows < least_rows; }
  void drop_rare_levels();
  void sort_levels();
};

/// What a term could not use in a batch.
struct Gaps {
  std::uint64_t unseen = 0;        ///< levels and words
  std::uint64_t unknown_rows = 0;  ///< that have such, and nothing else
  std::uint64_t missing_rows = 0;  ///< exact only if that is all of them

  void add(const Gaps& other) {
    *this = {unseen + other.unseen, unknown_rows + other.unknown_rows, missing_rows + other.missing_rows};
  }
};

/// A row that cannot be used. The reader adds its place.
struct RowFault {
  std::size_t line;  ///< as its batch counts them
  std::string message;
};

/// All that is particular to one kind of term. `observe` and `encode` may run on any thread.
class TermRules {
 public:
  virtual ~TermRules() = default;

  /// Whether a stored term fits its columns.
  [[nodiscard]] virtual bool is_valid(const Term& term) const = 0;
  virtual void observe(const Term& term, const Batch& batch, Observations& found) const = 0;
  /// Leaves the levels that become features, in their order.
  virtual void settle(const Term& term, Findings& findings) const = 0;
  /// Unless the term is hashed, a row's ids ascend.
  virtual Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const = 0;
  [[nodiscard]] virtual std::string name_of(const Term& term, std::string_view level) const = 0;
  [[nodiscard]] virtual std::string describe(const Term& term) const = 0;

  /// Adds its features, as `encode` gives them, to an expression for other programs. False if it has no such form.
  virtual bool express(const Term& /*term*/, Expression& /*out*/) const { return false; }
  /// How many of its features, from the first, are in a column's own units.
  [[nodiscard]] virtual std::size_t count_with_units(const Term& /*term*/) const { return 0; }
  /// No row has two levels of one field. Empty for a level that is in none.
  [[nodiscard]] virtual std::optional<std::string_view> field_of(std::string_view /*level*/) const { return {}; }
  /// Whether its levels are spellings of cells.
  [[nodiscard]] virtual bool matches_by_value() const { return false; }
  /// Gives a level with each cell in it replaced by change(cell, its column).
  using Respelling = std::function<std::string(std::string_view, const Column&)>;
  [[nodiscard]] virtual std::string respell(const Term& term, std::string_view level, const Respelling& change) const {
    return change(level, term.own());
  }
};

const TermRules& number_rules();
const TermRules& category_rules();
const TermRules& date_rules();
const TermRules& text_rules();
const TermRules& cross_rules();
const TermRules& hash_rules();
const TermRules& shape_rules();

/// What joins the spellings of a level in training.
std::string identity_of(const Term& term, std::string_view level, const CellParser& parser);

/// What an unknown spelling is matched by.
std::string value_of(const Term& term, std::string_view level, const CellParser& parser);

/// The parts of features' names. One that holds a joining mark goes in quotes.
std::string column_part(const Column& column);
std::string level_part(const Column& column, std::string_view level);

}  // namespace sparsefit
