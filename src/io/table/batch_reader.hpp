#pragma once

#include "io/table/column_reader.hpp"
#include "io/table/table_batch.hpp"
#include "io/table/targets.hpp"

namespace sparsefit {

/// Reads the batches of one source, from any thread.
class BatchReader {
 public:
  using TotalsTest = std::function<bool(const TableBatch& row, const SourceBatch& cells)>;

  /// Throws InputError if the source lacks a column. It reads those of the duties that the encoding has.
  BatchReader(const Source& source, const Encoding& encoding, std::span<const Duty> duties, const TargetReader& target);

  /// A place per field, to which the caller may add.
  std::vector<std::size_t> places;
  std::vector<TableField> fields;

  [[nodiscard]] bool has(Duty duty) const { return field_of_duty_[duty].has_value(); }
  /// Takes the rows that do not count out of `cells`. `tallies` is empty, or gets one per column of the batch.
  void read(SourceBatch& cells, const TotalsTest& is_totals, TableBatch& batch, std::span<ColumnTally> tallies) const;

 private:
  void read_field(std::size_t field, const SourceBatch& cells, TableBatch& batch, std::span<ColumnTally> tallies) const;
  /// Returns whether each row lacks the target.
  std::vector<bool> read_target(const SourceBatch& cells, TableBatch& batch, std::span<ColumnTally> tallies) const;
  void read_rows(SourceBatch& cells, TableBatch& batch, std::span<ColumnTally> tallies) const;
  void check_duties(TableBatch& batch) const;
  /// Checks the trials and the successes, and multiplies the weights by the trials.
  void weigh_by_trials(TableBatch& batch) const;

  const Encoding& encoding_;
  const TargetReader& target_;
  CellParser parser_;
  std::array<std::optional<std::size_t>, kDutyNames.size()> field_of_duty_;
};

/// The names that must be in the header: those of the features' columns, and of the given duties.
std::vector<std::string> wanted_columns(const Encoding& encoding, std::span<const Duty> duties);

}  // namespace sparsefit
