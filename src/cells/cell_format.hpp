#pragma once

#include <optional>

#include "cells/cell.hpp"

namespace sparsefit {

enum class Role : std::uint8_t { numeric, categorical, text, ignored, date };
constexpr std::array<std::string_view, 5> kRoleNames{"numeric", "categorical", "text", "ignored", "date"};

/// Whether its cells become doubles.
constexpr bool has_values(Role role) { return role == Role::numeric || role == Role::date; }

/// How a column writes its cells, as far as one cell cannot show it.
struct CellFormat {
  Convention convention = kPoint;  ///< which reading a doubtful cell takes
  bool may_group = false;          ///< whether that may be the one with a grouping mark
  bool is_stated = false;          ///< the user chose the convention, so a number must fit it; never stored
  bool dash_is_zero = false;
  bool takes_words = false;  ///< a word among the values is a level, or else missing
  bool is_exact = false;     ///< training joins no spellings
  std::string unit = {};

  bool operator==(const CellFormat&) const = default;

  /// Why a cell of a numeric or a date column has no value.
  enum class Fault : std::uint8_t { none, word, other_unit, doubtful, misfit };
  struct Value {
    double value;  ///< NaN if it is missing or at fault
    Fault fault = Fault::none;
  };
  [[nodiscard]] Value value_of(const Cell& cell, std::string_view text, Role role) const;
};

/// The cause and the remedy for a cell at fault. `may_change_role` offers --numeric and --categorical.
std::string explain_cell(std::string_view text, const Cell& cell, CellFormat::Fault fault, std::string_view column,
                         Role role, const CellFormat& format, bool may_change_role);

}  // namespace sparsefit
