#pragma once

#include <unordered_map>

#include "analysis/scoring/lorenz.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// Sums the rows by their cell in one column of a table.
class ColumnExperience {
 public:
  struct Band {
    std::string name;
    std::uint64_t rows = 0;
    Experience sums = {};
    bool has_order = false;  ///< it is of numbers or dates
  };

  /// The cells are read as the encoding reads them, if it has the column.
  ColumnExperience(const Encoding& encoding, std::string name);

  void add(std::string_view cell, const Experience& row);
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Numbers and dates come first and in order; many of them are cut into ranges of about equal exposure. Levels
  /// follow by falling exposure, with the rarest of many as one.
  [[nodiscard]] std::vector<Band> bands() const;

 private:
  /// NaN for a cell that has none.
  [[nodiscard]] double value_in(std::string_view cell, bool& is_date) const;

  std::string name_;
  Column column_;
  CellParser parser_;
  std::unordered_map<std::string, Band> by_cell_;  ///< whose names are empty
};

}  // namespace sparsefit
