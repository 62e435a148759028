#include "io/table/batch_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

void note_fault(TableBatch& batch, std::optional<RowFault> fault) {
  if (fault && (!batch.fault || fault->line < batch.fault->line)) batch.fault = std::move(fault);
}

void drop_rows(SourceBatch& cells, const std::vector<bool>& is_dropped) {
  drop_marked(cells.lines, is_dropped);
  for (SourceColumn& column : cells.columns) {
    column.type == SourceColumn::Type::strings ? drop_marked(column.strings, is_dropped)
                                               : drop_marked(column.values, is_dropped);
  }
}

}  // namespace

BatchReader::BatchReader(const Source& source, const Encoding& encoding, std::span<const Duty> duties,
                         const TargetReader& target)
    : encoding_(encoding), target_(target), parser_(encoding.parser()) {
  std::vector<const Column*> taker(source.names().all().size());
  for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
    const Column& column = encoding.columns[index];
    if (column.role == Role::ignored) continue;
    places.push_back(source.column_named(column.name, ", which the training data had"));
    fields.push_back({index, &column.name, column.role, column.format, has_values(column.role)});
    if (const Column* other = std::exchange(taker[places.back()], &column))
      throw InputError(fmt::format("{}: there is only one column for {} and {}. Add the other.", source.name(),
                                   quote(other->name), quote(column.name)));
  }
  for (const Duty duty : duties) {
    const std::string& name = encoding.duties[duty];
    if (name.empty()) continue;
    const bool is_offset = duty == kOffset || duty == kExposure;
    field_of_duty_[duty] = fields.size();
    places.push_back(source.column_named(
        name, fmt::format(", which is the {}{}", kDutyNames[duty],
                          is_offset ? " (predict and evaluate can do without, with ‹no_offsets›)" : "")));
    const Role role = duty == kTarget || duty == kGroup ? Role::categorical : Role::numeric;
    fields.push_back({encoding.columns.size() + duty, &name, role, encoding.duty_formats[duty],
                      duty != kGroup && !(duty == kTarget && target_.has_lists())});
  }
}

void BatchReader::read_field(std::size_t field, const SourceBatch& cells, TableBatch& batch,
                             std::span<ColumnTally> tallies) const {
  const TableField& own = fields[field];
  note_fault(batch, read_column(own, parser_, cells.columns[field], cells.lines, batch.columns[own.index],
                                own.is_tallied && !tallies.empty() ? &tallies[own.index] : nullptr));
}

std::vector<bool> BatchReader::read_target(const SourceBatch& cells, TableBatch& batch,
                                           std::span<ColumnTally> tallies) const {
  const std::size_t field = *field_of_duty_[kTarget];
  read_field(field, cells, batch, tallies);
  BatchColumn& column = batch.columns[fields[field].index];
  const bool is_plain = cells.columns[field].type != SourceColumn::Type::strings;
  Buffer<double> numbers;
  std::vector<bool> is_missing;
  std::vector<bool> lacks(cells.rows());
  column.values.resize(cells.rows());
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    const std::uint32_t code = column.codes[row];
    if (code == numbers.size()) {
      TargetReader::Value value = target_.read(column.words[code], fields[field].format, is_plain);
      if (!value.fault.empty()) note_fault(batch, RowFault{cells.lines[row], std::move(value.fault)});
      numbers.push_back(value.number);
      is_missing.push_back(value.is_missing);
    }
    column.values[row] = numbers[code];
    if (is_missing[code]) lacks[row] = true;
  }
  return lacks;
}

void BatchReader::read_rows(SourceBatch& cells, TableBatch& batch, std::span<ColumnTally> tallies) const {
  batch.columns.resize(encoding_.columns.size() + kDutyNames.size());
  batch.left_out = {};
  batch.left_out_rows.clear();
  batch.fault.reset();
  if (has(kTarget)) {
    std::vector<bool> is_dropped = read_target(cells, batch, tallies);
    if (has(kExposure)) read_field(*field_of_duty_[kExposure], cells, batch, {});
    for (std::uint32_t row = 0; row < cells.rows(); ++row) {
      const bool is_idle =
          has(kExposure) && batch.duty(kExposure).values[row] == 0 && batch.duty(kTarget).values[row] == 0;
      if (!is_idle && !is_dropped[row]) continue;
      ++(is_idle ? batch.left_out.no_exposure : batch.left_out.no_target);
      is_dropped[row] = true;
      batch.left_out_rows.push_back(row);
    }
    if (!batch.left_out_rows.empty()) {
      batch.fault.reset();
      drop_rows(cells, is_dropped);
      read_target(cells, batch, {});
    }
  }
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (field != field_of_duty_[kTarget]) read_field(field, cells, batch, tallies);
  }
  batch.rows = cells.rows();
  batch.lines.clear();
  batch.lines.append(cells.lines);
  batch.weights.clear();
  if (has(kWeight)) batch.weights.append(batch.duty(kWeight).values);
  check_duties(batch);
  if (has(kTrials)) weigh_by_trials(batch);
}

void BatchReader::weigh_by_trials(TableBatch& batch) const {
  while (batch.weights.size() < batch.rows) batch.weights.push_back(1);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double trials = batch.duty(kTrials).values[row];
    const double successes = batch.duty(kTarget).values[row];
    batch.weights[row] *= trials;
    const bool is_count = successes >= 0 && successes == std::floor(successes);
    if ((is_count && successes <= trials) || (batch.fault && batch.fault->line <= batch.lines[row])) continue;
    const std::string why =
        is_count ? fmt::format("that is more than its {} trials in {}. Correct it, or remove the row",
                               spell_number(trials), quote(encoding_.duties[kTrials]))
                 : "with ‹trials_column›, it must count successes. For shares, pass the trials to ‹weight_column›";
    note_fault(batch, RowFault{batch.lines[row],
                               fmt::format("{} in the column {}: {}.", quote(batch.duty(kTarget).word_of(row)),
                                           quote(encoding_.duties[kTarget]), why)});
  }
}

void BatchReader::check_duties(TableBatch& batch) const {
  for (const Duty duty : {kWeight, kOffset, kExposure, kTrials}) {
    for (std::size_t row = 0; has(duty) && row < batch.rows; ++row) {
      const double value = batch.duty(duty).values[row];
      if (duty == kOffset ? !std::isnan(value) : value > 0 || (value == 0 && (duty != kExposure || !has(kTarget))))
        continue;
      const char* why = value == 0 ? "the row has events, so its exposure must be above 0" : "it is negative";
      const std::string start = std::isnan(value) ? "" : quote(spell_number(value)) + " in ";
      note_fault(batch, RowFault{batch.lines[row],
                                 fmt::format("{}the column {}, which is the {}: {}. Correct it, or remove the row.",
                                             start, quote(encoding_.duties[duty]), kDutyNames[duty],
                                             std::isnan(value) ? "the number is missing" : why)});
      break;
    }
  }
}

void BatchReader::read(SourceBatch& cells, const TotalsTest& is_totals, TableBatch& batch,
                       std::span<ColumnTally> tallies) const {
  for (ColumnTally& tally : tallies) tally.clear();
  read_rows(cells, batch, tallies);
  if (!cells.is_last_row || !has(kTarget) || batch.rows != 1 || !batch.left_out_rows.empty() ||
      !is_totals(batch, cells))
    return;
  for (ColumnTally& tally : tallies) tally.clear();
  drop_rows(cells, {true});
  read_rows(cells, batch, {});
  batch.left_out.totals = 1;
  batch.left_out_rows = {0};
}

std::vector<std::string> wanted_columns(const Encoding& encoding, std::span<const Duty> duties) {
  std::vector<std::string> names;
  for (const Duty duty : duties) {
    if (!encoding.duties[duty].empty()) names.push_back(encoding.duties[duty]);
  }
  for (const Column& column : encoding.columns) {
    if (column.role != Role::ignored) names.push_back(column.name);
  }
  return names;
}

}  // namespace sparsefit
