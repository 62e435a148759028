#pragma once

#include <map>

#include "cells/column_tally.hpp"
#include "data/id_table.hpp"
#include "io/survey/table_plan.hpp"
#include "runtime/observer.hpp"
#include "terms/batch.hpp"

namespace sparsefit {

/// Finds the columns that only number the rows: distinct whole numbers under a name such as id.
class RowCounters {
 public:
  explicit RowCounters(const TablePlan& plan);

  /// Each file may count anew.
  void start_source();
  void add(const Batch& batch);
  /// Takes their terms out, and logs that.
  void ignore_in(Encoding& encoding, std::span<const ColumnTally> tallies, Observer& observer) const;

 private:
  std::map<std::size_t, IdTable> seen_;  ///< per column that may still be one
};

}  // namespace sparsefit
