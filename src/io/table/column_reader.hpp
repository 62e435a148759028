#pragma once

#include "cells/column_tally.hpp"
#include "io/table/source.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// Reads one column of a source's batch as a numeric, date, categorical or text column.
class ColumnReader {
 public:
  /// `may_change_role` is for messages; see explain_cell.
  ColumnReader(const std::string& name, Role role, const CellFormat& format, const CellParser& parser,
               bool may_change_role)
      : name_(name), role_(role), format_(format), parser_(parser), may_change_role_(may_change_role) {}

  /// `tally` may be null. Returns the first cell that cannot be read, which is left missing.
  std::optional<RowFault> read(const SourceColumn& cells, std::span<const std::uint32_t> lines, BatchColumn& column,
                               ColumnTally* tally) const;

 private:
  using Strings = std::span<const std::string_view>;
  using Lines = std::span<const std::uint32_t>;

  void read_typed(std::span<const double> values, Lines lines, BatchColumn& column, ColumnTally* tally) const;
  std::optional<RowFault> read_values(Strings cells, Lines lines, const CellFormat& format, BatchColumn& column,
                                      ColumnTally* tally) const;
  void read_levels(Strings cells, Lines lines, BatchColumn& column, ColumnTally* tally) const;

  const std::string& name_;
  Role role_;
  const CellFormat& format_;
  const CellParser& parser_;
  bool may_change_role_;
};

}  // namespace sparsefit
