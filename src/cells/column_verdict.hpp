#pragma once

#include <optional>

#include "cells/cell_format.hpp"
#include "cells/column_tally.hpp"

namespace sparsefit {

/// More different words than these among values are a mass, and not levels.
constexpr std::size_t kMostWordLevels = 20;

/// What a file shows of its decimal mark, beyond one column.
struct DecimalClues {
  char stated = 0;
  bool is_comma_delimited = false;
  bool shows_points = false;
  bool shows_commas = false;

  void add(const ValueTally& numbers);
};

/// What a tally shows of its column.
class ColumnVerdict {
 public:
  /// `role`, if it is numeric or date, says which cells count as the values. Otherwise the commonest kind does.
  explicit ColumnVerdict(const ColumnTally& tally, std::optional<Role> role = std::nullopt);

  /// Numeric, date or categorical.
  [[nodiscard]] Role role() const;
  /// Whether the values are too many or too fine to be classes.
  [[nodiscard]] bool are_measurements() const;
  /// Whether they are zero-padded throughout.
  [[nodiscard]] bool are_codes() const;
  /// Whether years of two digits lie at both ends of their century, so that they surely run over from one to another.
  [[nodiscard]] bool lacks_centuries() const;
  [[nodiscard]] const ValueTally& values() const { return values_; }
  /// The cells that are neither values nor missing.
  [[nodiscard]] std::uint64_t other_cells() const { return other_cells_; }
  /// The first such cell.
  [[nodiscard]] const Example* first_other() const { return first_other_; }
  /// One that cannot be a level beside the values: a lone word, one of a mass, or a number with another unit.
  [[nodiscard]] const Example* stray() const { return stray_; }

  /// For training data.
  [[nodiscard]] CellFormat format(const DecimalClues& clues) const;
  /// For new data: what the file shows comes before what the model remembers.
  [[nodiscard]] CellFormat adapt(CellFormat known, const DecimalClues& clues) const;
  /// Whether doubtful cells were read under a convention that the column's other cells speak against.
  [[nodiscard]] bool contradicts(const CellFormat& format) const;

 private:
  [[nodiscard]] bool is_mostly_values() const;
  /// No program writes both 950 and 1.200 for decimals.
  [[nodiscard]] bool has_signs_of_groups() const { return values_.has_whole && values_.has_doubtful_zero; }
  /// The decimal mark that the user, the column or else the other columns give, if they do.
  [[nodiscard]] std::optional<CellFormat> shown_mark(const DecimalClues& clues) const;
  /// The only order that the dates allow, if there is one.
  [[nodiscard]] Convention date_order() const;

  const ColumnTally& tally_;
  ValueTally values_;
  bool dash_is_zero_ = false;
  bool has_only_signs_ = true;
  std::uint64_t other_cells_ = 0;
  std::size_t other_kinds_ = 0;
  const Example* first_other_ = nullptr;
  const Example* stray_ = nullptr;
};

}  // namespace sparsefit
