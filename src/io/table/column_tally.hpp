#pragma once

#include <array>
#include <optional>

#include "base/compensated.hpp"
#include "io/table/cell_numbers.hpp"
#include "model/encoding.hpp"

namespace sparsefit {

/// The forms of the cells in some rows of a column.
struct FormCounts {
  std::array<std::uint64_t, kFormCount> cells{};
  CompensatedSum sum;  ///< of those that may be numbers
  bool words_differ = false;

  [[nodiscard]] std::uint64_t numbers(const DecimalMark& decimal) const;
};

/// What all of a column's cells look like, and so what it is.
class ColumnTally {
 public:
  /// Call it for the first cell of each form in some rows, in the order of the rows.
  void add_example(Form form, std::string_view cell, std::string_view file, std::uint64_t line);
  void add(const FormCounts& more);

  [[nodiscard]] const FormCounts& counts() const { return counts_; }
  /// Numeric or categorical. A column with a few stray words is numeric.
  [[nodiscard]] Role role(const DecimalMark& decimal) const;
  /// Throws InputError at the first cell that is neither a number nor missing.
  void check_numbers(const DecimalMark& decimal, std::string_view column, bool may_be_category) const;
  /// The place of the first cell, if all look like amounts with units or grouping marks.
  [[nodiscard]] std::optional<std::string> only_formatted() const;

 private:
  struct Example {
    Form form;
    std::string cell, place;
  };
  FormCounts counts_;
  std::vector<Example> examples_;  ///< the first of each form that may be refused, in order
};

/// A comma if the columns of numbers have more cells with a sure one than with a sure point.
char likely_decimal_mark(std::span<const ColumnTally> columns);

}  // namespace sparsefit
