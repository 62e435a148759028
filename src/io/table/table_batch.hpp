#pragma once

#include <set>

#include "io/table/table_reading.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// A batch with the rows that count. After the encoding's columns come those of the duties; the target has both words
/// and values.
struct TableBatch : Batch {
  std::vector<std::uint32_t> left_out_rows;  ///< their places in the source's batch
  LeftOut left_out;
  std::optional<RowFault> fault;  ///< the first

  [[nodiscard]] const BatchColumn& duty(Duty which) const {
    return columns[columns.size() - kDutyNames.size() + which];
  }
};

/// Takes out the marked elements.
template <class T>
void drop_marked(Buffer<T>& all, const std::vector<bool>& is_marked) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (!is_marked[at]) all[kept++] = all[at];
  }
  all.resize(kept);
}

/// A batch as the survey read it, so that no cell is parsed twice.
struct KeptBatch {
  TableBatch batch;
  std::size_t source;
  std::uint64_t first_line;
};

/// What a survey leaves for the reading of the same tables.
struct Surveyed {
  std::uint64_t bytes = 0;
  std::vector<std::string> names;                          ///< per source
  std::set<std::pair<std::size_t, std::uint64_t>> totals;  ///< the sources and places of such rows
  std::vector<KeptBatch> batches;                          ///< all, or none if they took too much memory
};

}  // namespace sparsefit
