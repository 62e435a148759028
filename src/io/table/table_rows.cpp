#include "io/table/table_rows.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/table/batch_reader.hpp"
#include "io/table/column_sums.hpp"
#include "io/table/format_watch.hpp"
#include "io/table/row_encoder.hpp"
#include "io/table/table_files.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

class TableStream {
 public:
  TableStream(const ReadOptions& options, Observer& observer, const WindowHandler& prepare,
              const WindowHandler& consume)
      : options_(options),
        table_(options.table),
        encoding_(*table_.encoding),
        target_(encoding_, table_.classes, has_label_list(options.start)),
        encoder_(table_, target_),
        observer_(observer),
        prepare_(prepare),
        consume_(consume),
        gaps_(encoding_.terms.size()) {}

  void read_kept_batches(std::vector<KeptBatch> batches) {
    const std::vector<std::string>& names = table_.surveyed->names;
    std::size_t filled = 0;
    std::size_t finished = 0;
    const auto fill = [&](std::size_t slot) {
      if (filled == batches.size()) return false;
      KeptBatch& kept = batches[filled++];
      slots_[slot].batch = TableBatch(std::move(kept.batch));
      slots_[slot].window.file = names[kept.source];
      slots_[slot].window.first_line = kept.first_line;
      return true;
    };
    const auto consume = [&](std::size_t slot) {
      consume_(slots_[slot].window);
      ++finished;
    };
    try {
      run_windows({fill, [&](std::size_t slot) { encode(slot, {}); }, consume});
    } catch (const RowFault& fault) {
      const KeptBatch& kept = batches[finished];
      throw InputError(fmt::format("{}:{}: {}", names[kept.source], kept.first_line + fault.line, fault.message));
    }
  }

  void read(const Sources& sources, std::size_t index) {
    std::vector<Duty> duties;
    if (has_label(options_.start)) duties.insert(duties.end(), {kTarget, kTrials});
    if (table_.reads_offsets) duties.insert(duties.end(), {kOffset, kExposure});
    Expected expected{wanted_columns(encoding_, duties), &encoding_};
    const std::unique_ptr<Source> source = sources.open(index, expected);
    if (const std::string& name = encoding_.duties[kWeight]; has_label(options_.start) && !name.empty()) {
      source->names().find(name) ? duties.push_back(kWeight)
                                 : observer_.warn(fmt::format("{} has no column {}, so every row has the weight 1",
                                                              source->name(), quote(name)));
    }
    if (table_.surveyed || table_.reads_groups) duties.push_back(kGroup);
    BatchReader reader(*source, encoding_, duties, target_);
    for (const std::string& name : table_.keep)
      reader.places.push_back(source->column_named(name, reader.has(kTarget) ? " for ‹by›" : " for ‹keep›"));
    std::optional<FormatWatch> watch;
    if (!table_.surveyed) watch.emplace(*source, encoding_, table_.dialect.decimal, reader);
    ColumnSums sums;
    const BatchReader::TotalsTest is_totals = [&](const TableBatch& row, const SourceBatch& cells) {
      return watch ? sums.are_in(row, cells) : table_.surveyed->totals.contains({index, cells.bytes_before});
    };
    // Every rank cuts the same batches, and takes those that start in its share of the bytes.
    const auto is_own = [&, bytes_before = bytes_](const SourceBatch& cells) {
      return !options_.is_shared() ||
             (bytes_before + cells.bytes_before) * options_.cluster->size() / table_.surveyed->bytes ==
                 options_.cluster->rank();
    };
    const auto parse = [&](SourceBatch& cells) {
      Slot& slot = slots_[cells.slot];
      slot.tallies.resize(watch ? encoding_.columns.size() + kDutyNames.size() : 0);
      reader.read(cells, is_totals, slot.batch, slot.tallies);
      if (slot.batch.fault) throw RowFault(*slot.batch.fault);
      slot.window.file = source->name();
      encode(cells.slot, std::span(cells.columns).subspan(reader.fields.size()));
    };
    const auto consume = [&](const SourceBatch& cells) {
      bytes_ += cells.bytes;
      if (!is_own(cells)) return;
      Slot& slot = slots_[cells.slot];
      if (watch) watch->add(slot.tallies, source->place_of(cells.first_line));
      if (watch && reader.has(kTarget)) sums.add(slot.batch);
      slot.window.first_line = cells.first_line;
      consume_(slot.window);
      for (std::size_t term = 0; term < gaps_.size(); ++term) gaps_[term].add(slot.scratch.gaps[term]);
      left_out_.add(slot.batch.left_out);
      observer_.reading(bytes_, rows_ += slot.batch.rows);
    };
    source->read({reader.places, parse, consume, reader.has(kTarget), is_own});
  }

  void report() const {
    if (table_.surveyed) return;
    if (const std::string rows = describe_left_out(left_out_); !rows.empty()) observer_.note("left out " + rows);
    encoder_.report(gaps_, rows_, observer_);
  }

 private:
  struct Slot {
    Window window;
    TableBatch batch;
    std::vector<ColumnTally> tallies;
    RowEncoder::Scratch scratch;
  };

  /// Makes a window of a slot's batch, with the cells of the columns that are to be copied.
  void encode(std::size_t index, std::span<const SourceColumn> copied) {
    Slot& slot = slots_[index];
    encoder_.encode(slot.batch, slot.scratch, slot.window.rows);
    std::string text;
    for (std::size_t row = 0; row < slot.batch.rows && !copied.empty(); ++row) {
      text.clear();
      for (const SourceColumn& column : copied) {
        text += column.type == SourceColumn::Type::strings ? csv_cell(column.strings[row], options_.verbatim)
                                                           : spell_typed(column.type, column.values[row]);
        text += ',';
      }
      slot.window.rows.kept.push_back(text);
    }
    slot.window.slot = index;
    prepare_(slot.window);
  }

  const ReadOptions& options_;
  const TableReading& table_;
  const Encoding& encoding_;
  TargetReader target_;
  RowEncoder encoder_;
  Observer& observer_;
  const WindowHandler& prepare_;
  const WindowHandler& consume_;
  std::vector<Slot> slots_ = std::vector<Slot>(window_slots());
  std::vector<Gaps> gaps_;
  LeftOut left_out_;
  std::uint64_t bytes_ = 0, rows_ = 0;
};

}  // namespace

void stream_tables(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                   const WindowHandler& prepare, const WindowHandler& consume) {
  const TableReading& table = options.table;
  TableStream stream(options, observer, prepare, consume);
  if (table.surveyed && !table.surveyed->batches.empty())
    return stream.read_kept_batches(std::exchange(table.surveyed->batches, {}));
  const Sources sources = table.sources ? *table.sources : table_files(paths, options, false);
  for (std::size_t index = 0; index < sources.count; ++index) stream.read(sources, index);
  stream.report();
}

}  // namespace sparsefit
