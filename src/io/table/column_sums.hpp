#pragma once

#include "io/table/table_batch.hpp"

namespace sparsefit {

/// The sums of a table's numbers, by which a last row of totals is known.
class ColumnSums {
 public:
  void add(const TableBatch& batch);
  /// `cells` are that row's.
  [[nodiscard]] bool are_in(const TableBatch& row, const SourceBatch& cells) const;

 private:
  struct Sum {
    double total = 0, magnitude = 0, terms = 0;
  };
  std::vector<Sum> sums_;
};

}  // namespace sparsefit
