#pragma once

#include "io/libsvm/row_parser.hpp"
#include "io/table/table_batch.hpp"
#include "io/table/targets.hpp"
#include "runtime/observer.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {

/// Turns batches into rows of features, from any thread.
class RowEncoder {
 public:
  /// What one batch's rows need, and point to, while they are in flight.
  struct Scratch {
    FeatureWriter features;
    Levels spellings;
    std::vector<Gaps> gaps;  ///< per term
  };

  RowEncoder(const TableReading& table, const TargetReader& target);

  /// Fills all but the kept cells. A duty is left out if the batch has no column for it. Throws RowFault.
  void encode(const TableBatch& batch, Scratch& scratch, ParsedRows& rows) const;
  /// Names the columns with unseen levels, and warns of those that gave nothing in any of so many rows.
  void report(std::span<const Gaps> gaps, std::uint64_t rows, Observer& observer) const;

 private:
  void add_labels(const TableBatch& batch, Levels& spellings, ParsedRows& rows) const;
  void add_groups(const BatchColumn& column, ParsedRows& rows) const;
  /// The share of the training rows that lacked the term's column.
  [[nodiscard]] double missing_share(const Term& term) const;

  const TableReading& table_;
  const Encoding& encoding_;
  const TargetReader& target_;
  std::shared_ptr<const LevelIndex> index_;
};

}  // namespace sparsefit
