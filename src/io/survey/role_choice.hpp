#pragma once

#include "cells/column_verdict.hpp"
#include "io/survey/table_plan.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Gives a plan's columns and duties the roles and formats that their cells show. There is a tally per column of a
/// TableBatch.
class RoleChoice {
 public:
  struct Facts {
    DecimalClues clues;
    const Encoding* prior;
    bool is_regression;  ///< the target must be numbers
    bool has_lists;
    bool finds_text;
    std::vector<std::optional<Role>> typed_roles;  ///< per column, if the source has types
  };
  RoleChoice(TablePlan& plan, Facts facts) : plan_(plan), facts_(std::move(facts)) {}

  /// Returns whether the cells would now be read otherwise than they were.
  bool settle(std::span<const ColumnTally> tallies);
  /// Throws InputError at a cell that fits no role, and warns of those that a flag made missing.
  void check(std::span<const ColumnTally> tallies, Observer& observer) const;
  /// Whether "none" in the target is a class, as beside "mild" and "severe", and not a missing one.
  [[nodiscard]] bool is_none_a_class() const { return is_none_a_class_; }

 private:
  [[nodiscard]] Role role_of(std::size_t column, const ColumnTally& tally) const;
  [[nodiscard]] bool has_word_target(const ColumnTally& tally) const;
  [[noreturn]] void refuse(const Example& cell, const std::string& name, Role role, CellFormat format) const;

  TablePlan& plan_;
  Facts facts_;
  bool is_none_a_class_ = false;
};

}  // namespace sparsefit
