#pragma once

#include "cells/column_tally.hpp"
#include "io/table/source.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// A numeric, date, categorical or text column of the batches, as one source has it.
struct TableField {
  std::size_t index;  ///< in TableBatch::columns
  const std::string* name;
  Role role;
  CellFormat format;
  bool is_tallied;
  bool may_change_role = false;  ///< for messages; see explain_cell
};

/// A cell of numbers or times as it would be written.
std::string spell_typed(SourceColumn::Type type, double value);

/// `tally` may be null. Returns the first cell that cannot be read, which is left missing.
std::optional<RowFault> read_column(const TableField& field, const CellParser& parser, const SourceColumn& cells,
                                    std::span<const std::uint32_t> lines, BatchColumn& column, ColumnTally* tally);

}  // namespace sparsefit
