#pragma once

#include "cells/column_verdict.hpp"
#include "io/table/batch_reader.hpp"

namespace sparsefit {

/// Watches the numbers and dates of a table that the model was not made from.
class FormatWatch {
 public:
  /// Changes the reader's formats to what the first rows show.
  FormatWatch(Source& source, const Encoding& encoding, char stated_decimal, BatchReader& reader);

  /// Throws InputError once the cells show that earlier doubtful ones were misread.
  void add(std::span<const ColumnTally> more, const std::string& place);

 private:
  [[nodiscard]] ColumnVerdict verdict_of(const TableField& field) const;

  /// A share that lost its per cent sign would be a hundred times too large.
  void check_shares(const TableField& field, const std::string& place) const;

  const Encoding& encoding_;
  std::vector<ColumnTally> tallies_;
  std::vector<TableField*> watched_;
};

}  // namespace sparsefit
