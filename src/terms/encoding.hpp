#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cells/cell_format.hpp"
#include "spec/table_options.hpp"
#include "terms/levels.hpp"

namespace sparsefit {

enum class TermKind : std::uint8_t { number, category, words, characters, cross, hashed, date, curve, pair };
constexpr std::array<std::string_view, 9> kTermNames{"number", "category", "words", "characters", "cross",
                                                     "hashed", "date",     "curve", "pair"};

struct Column {
  std::string name;
  Role role = Role::numeric;
  double mean = 0;  ///< what a missing value becomes; of dates, in days since 1970
  CellFormat format = {};
};

/// A column as a curve or a pair sees it: the knots of a number or a date, or else some levels of one field.
struct ShapeAxis {
  static constexpr std::size_t kMostPlaces = 250;

  std::size_t column = 0;
  std::vector<double> knots = {};  ///< ascending values of the column's feature
  std::vector<std::string> levels = {};
  std::vector<double> shares = {};  ///< of the training rows, per knot or level
  int direction = 0;                ///< 1 or −1 for a curve that may only rise or fall

  [[nodiscard]] std::size_t size() const { return knots.size() + levels.size(); }
};

/// A source of features, with one feature per level. Each kind's file says what its levels are.
struct TableTerm {
  TermKind kind = TermKind::number;
  std::size_t column = 0;
  std::size_t partner = 0;           ///< of a cross
  std::size_t end = 0;               ///< its features are those after the last term's, up to this id
  std::vector<ShapeAxis> axes = {};  ///< one for a curve, and two for a pair

  [[nodiscard]] bool is_shape() const { return !axes.empty(); }
};

/// The columns that say something about a row and not about its features. An empty name means none.
enum Duty : std::uint8_t { kTarget, kWeight, kOffset, kExposure, kGroup, kTrials };
constexpr std::array<std::string_view, 6> kDutyNames{"target", "weight", "offset", "exposure", "group", "trials"};

/// What a user chooses about an encoding, and a model keeps.
struct Recipe : TextOptions {
  std::array<std::string, kDutyNames.size()> duties = {};
  std::vector<std::string> missing = {};  ///< beside the usual marks
  Dialect dialect = {};
  std::size_t hash_bits = 0;

  [[nodiscard]] bool has_offsets() const { return !duties[kOffset].empty() || !duties[kExposure].empty(); }
  [[nodiscard]] CellParser parser() const { return {missing, dialect.date_format}; }
};

/// How the rows of a table become features. Feature id j has levels[j − 1] and counts[j − 1].
struct Encoding : Recipe {
  bool target_is_words = false;
  bool joins_spellings = false;  ///< some level stands for several, or buckets come from identities
  bool splits_unspaced = false;  ///< text in a script without spaces gives characters and their pairs
  double rows = 0;               ///< that it was made from
  std::vector<Column> columns;
  std::array<CellFormat, kDutyNames.size()> duty_formats = {};
  std::vector<TableTerm> terms;
  Levels levels;
  std::vector<double> counts;  ///< of the rows that had the level
  /// By a term's title, the levels that were too rare to keep, and that must not match a kept one by their value.
  std::map<std::string, std::vector<std::string>> dropped;

  [[nodiscard]] std::size_t begin_of(std::size_t term) const { return term == 0 ? 0 : terms[term - 1].end; }
  /// The number of features before those of the curves and pairs, which come last.
  [[nodiscard]] std::size_t plain_features() const;
  /// The place in `terms` of a feature's.
  [[nodiscard]] std::size_t term_of(std::uint64_t id) const;
  /// No two features share one. Empty for an id that is no feature.
  [[nodiscard]] std::string name_of(std::uint64_t id) const;
  /// The features of a column, or of a cross that is written A:B.
  [[nodiscard]] std::vector<std::uint64_t> ids_of(std::string_view column) const;
  /// The features whose values are in a column's own units.
  [[nodiscard]] std::vector<std::uint64_t> ids_with_units() const;
  /// Per feature of this encoding, the id of the same one in another, or 0. Levels match by value.
  [[nodiscard]] std::vector<std::uint64_t> ids_in(const Encoding& other) const;
};

struct ColumnSummary {
  std::string name, role, detail;
};

/// How each column and each cross was understood.
std::vector<ColumnSummary> summarise_columns(const Encoding& encoding);

}  // namespace sparsefit
