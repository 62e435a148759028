#include "io/survey/table_survey.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/survey/class_tally.hpp"
#include "io/survey/role_choice.hpp"
#include "io/survey/row_counters.hpp"
#include "io/survey/table_doubts.hpp"
#include "io/table/batch_reader.hpp"
#include "io/table/column_sums.hpp"
#include "terms/vocabulary.hpp"

namespace sparsefit {
namespace {

constexpr std::array kAllDuties{kTarget, kWeight, kOffset, kExposure, kGroup, kTrials};
/// The kept batches may take this share of the memory.
constexpr std::uint64_t kKeptShare = 8;
/// Which rows count depends on the formats, and those on the rows, so an odd table could go back and forth.
constexpr int kMostPasses = 4;

/// Rows of weight 0 shape no feature.
std::optional<Batch> without_weightless_rows(const Batch& batch) {
  std::vector<bool> is_weightless;
  for (const double weight : batch.weights) is_weightless.push_back(!(weight > 0));
  if (std::ranges::count(is_weightless, true) == 0) return std::nullopt;
  const auto rest_of = [&]<class T>(const Buffer<T>& all) {
    Buffer<T> rest{std::span<const T>(all)};
    drop_marked(rest, is_weightless);
    return rest;
  };
  Batch rest{0, {}, rest_of(batch.lines), rest_of(batch.weights)};
  rest.rows = rest.lines.size();
  for (const BatchColumn& column : batch.columns)
    rest.columns.push_back({rest_of(column.values), rest_of(column.codes), column.words});
  return rest;
}

std::uint64_t memory_of(const Batch& batch) {
  std::uint64_t bytes = 12 * batch.rows;
  for (const BatchColumn& column : batch.columns)
    bytes += sizeof column + 8 * column.values.size() + 4 * column.codes.size() + column.words.bytes();
  return bytes;
}

/// All that one pass over the tables finds.
struct Pass {
  Pass(const TablePlan& plan, bool has_lists)
      : tallies(plan.start.columns.size() + kDutyNames.size()),
        vocabulary(plan.start),
        classes(has_lists),
        counters(plan) {}

  std::vector<ColumnTally> tallies;
  Vocabulary vocabulary;
  ClassTally classes;
  RowCounters counters;
  LeftOut left_out;
  std::shared_ptr<Surveyed> surveyed = std::make_shared<Surveyed>();
  std::uint64_t rows = 0, kept_bytes = 0;
  std::string first_place, first_fault;
};

/// Levels can be counted only once the columns' roles are known. Those are guessed from the first rows, and the tables
/// are read again if the rest prove that wrong.
class Survey {
 public:
  Survey(const Sources& sources, const TableRequest& request, const ReadOptions& options, Observer& observer)
      : sources_(sources),
        request_(request),
        options_(options),
        observer_(observer),
        has_lists_(has_label_list(options.start)) {}

  TableReading run() {
    guess_roles();
    for (int count = 1;; ++count) {
      pass_.emplace(plan_, has_lists_);
      for (std::size_t index = 0; index < sources_.count; ++index) read(index);
      if (count == kMostPasses || !choice_->settle(pass_->tallies)) break;
    }
    choice_->check(pass_->tallies, observer_);
    if (!pass_->first_fault.empty()) throw InputError(pass_->first_fault);
    TableReading reading = options_.table;
    reading.encoding = finish_encoding();
    reading.classes = pass_->classes.classes(*reading.encoding, request_.classes, observer_);
    reading.sources = sources_;
    reading.surveyed = pass_->surveyed;
    reading.left_out = pass_->left_out;
    report_columns(*reading.encoding, observer_);
    if (const std::string rows = describe_left_out(reading.left_out); !rows.empty()) observer_.note("left out " + rows);
    return reading;
  }

 private:
  /// Reads any word among values, since only the tally can tell a stray one.
  [[nodiscard]] BatchReader reader_for(const Source& source, const TargetReader& target) const {
    BatchReader reader(source, plan_.start, kAllDuties, target);
    for (TableField& field : reader.fields) {
      if (field.index >= plan_.is_open.size()) continue;
      field.format.takes_words = true;
      field.may_change_role = request_.prior == nullptr;
      field.is_tallied = field.is_tallied || plan_.is_open[field.index];
    }
    return reader;
  }

  [[nodiscard]] TargetReader target_reader() {
    classes_ = request_.classes;
    if (choice_->is_none_a_class()) classes_.emplace_back("none");
    return {plan_.start, classes_, has_lists_};
  }

  void guess_roles() {
    Expected expected{{}, request_.prior};
    std::ranges::copy_if(request_.duties, std::back_inserter(expected.names),
                         [](const std::string& name) { return !name.empty(); });
    if (request_.prior != nullptr) expected.names = wanted_columns(*request_.prior, {});
    const std::unique_ptr<Source> source = sources_.open(0, expected);
    plan_ = plan_table(request_, *source);
    RoleChoice::Facts facts{{request_.dialect.decimal, source->delimiter() == ',' || source->is_typed()},
                            request_.prior,
                            options_.regression,
                            has_lists_,
                            request_.finds_text,
                            {}};
    const std::vector<std::string>& names = source->names().all();
    for (std::size_t place = 0; place < names.size(); ++place) {
      if (names[place].empty()) observer_.note(fmt::format("column {} has no name, and is ignored", place + 1));
      if (!names[place].empty() && source->is_typed()) facts.typed_roles.push_back(source->role_of(place));
    }
    choice_.emplace(plan_, std::move(facts));
    // Levels are the quickest to tally, whatever they turn out to be.
    for (std::size_t index = 0; index < plan_.is_open.size(); ++index) {
      if (plan_.is_open[index]) plan_.start.columns[index].role = Role::categorical;
    }
    const TargetReader target = target_reader();
    const BatchReader reader = reader_for(*source, target);
    std::vector<ColumnTally> tallies(plan_.start.columns.size() + kDutyNames.size());
    TableBatch batch;
    source->peek(reader.places, [&](SourceBatch& cells) { reader.read(cells, {}, batch, tallies); });
    choice_->settle(tallies);
  }

  /// A wildcard may take an earlier output of `predict --keep`, whose rows would then count twice.
  void refuse_predictions(const Source& source) const {
    for (const std::string& name : source.names().all()) {
      const bool is_output =
          name == "prediction" || name == "top" || name.starts_with("margin") || name.starts_with("probability");
      if (!is_output || std::ranges::count(plan_.start.columns, name, &Column::name) > 0) continue;
      throw InputError(
          fmt::format("{}: it has the column {}, which {} lacks, so it looks like an output of predict. Leave the file "
                      "out, or remove the column.",
                      source.name(), quote(name), pass_->surveyed->names[0]));
    }
  }

  void read(std::size_t index) {
    struct Slot {
      TableBatch batch;
      std::vector<ColumnTally> tallies;
      Observations found;
      std::size_t observed_rows = 0;
    };
    const std::unique_ptr<Source> source =
        sources_.open(index, {wanted_columns(plan_.start, kAllDuties), &plan_.start});
    if (index > 0) refuse_predictions(*source);
    const TargetReader target = target_reader();
    const BatchReader reader = reader_for(*source, target);
    std::vector<Slot> slots(window_slots());
    ColumnSums sums;
    pass_->counters.start_source();
    pass_->surveyed->names.push_back(source->name());

    const auto look = [&](SourceBatch& cells) {
      Slot& own = slots[cells.slot];
      own.tallies.resize(pass_->tallies.size());
      reader.read(cells, std::bind_front(&ColumnSums::are_in, &sums), own.batch, own.tallies);
      const std::optional<Batch> weighty = without_weightless_rows(own.batch);
      observe_terms(plan_.start, weighty ? *weighty : own.batch, own.found);
      own.observed_rows = weighty ? weighty->rows : own.batch.rows;
    };
    const auto add = [&](const SourceBatch& cells) {
      Slot& own = slots[cells.slot];
      const PlaceOf place_of = [&](std::uint64_t line) { return source->place_of(cells.first_line + line); };
      for (std::size_t at = 0; at < own.tallies.size(); ++at) pass_->tallies[at].add(own.tallies[at], place_of);
      pass_->vocabulary.add(own.found, own.observed_rows);
      if (pass_->vocabulary.bytes() > options_.memory)
        throw InputError(fmt::format(
            "{}: the levels and words do not fit in {} of memory. Pass ‹hash_bits› with a smaller number, such as 20.",
            source->name(), format_bytes(options_.memory)));
      sums.add(own.batch);
      if (own.batch.left_out.totals > 0) pass_->surveyed->totals.emplace(index, cells.bytes_before);
      add_rows(own.batch, place_of);
      observer_.reading(pass_->surveyed->bytes += cells.bytes, pass_->rows);
      keep(own.batch, index, cells.first_line);
    };
    source->read({reader.places, look, add});
  }

  void add_rows(const TableBatch& batch, const PlaceOf& place_of) {
    if (pass_->rows == 0 && batch.rows > 0) pass_->first_place = place_of(batch.lines[0]);
    if (batch.fault && pass_->first_fault.empty())
      pass_->first_fault = fmt::format("{}: {}", place_of(batch.fault->line), batch.fault->message);
    if (plan_.start.target_is_words || has_lists_) pass_->classes.add(batch);
    pass_->counters.add(batch);
    pass_->left_out.add(batch.left_out);
    pass_->rows += batch.rows;
  }

  /// Once a batch does not fit, none is kept.
  void keep(TableBatch& batch, std::size_t source, std::uint64_t first_line) {
    std::vector<KeptBatch>& batches = pass_->surveyed->batches;
    pass_->kept_bytes += memory_of(batch);
    if (!options_.keeps_rows || options_.is_shared() || pass_->kept_bytes > options_.memory / kKeptShare)
      return batches.clear();
    batches.push_back({std::exchange(batch, {}), source, first_line});
  }

  std::shared_ptr<const Encoding> finish_encoding() {
    const auto encoding = std::make_shared<Encoding>(plan_.start);
    const std::string& name = pass_->surveyed->names[0];
    if (pass_->rows == 0 && pass_->left_out.no_target > 0)
      throw InputError(fmt::format("{}: no row has a target in the column {}. Check the file and ‹target›.", name,
                                   quote(encoding->duties[kTarget])));
    for (const auto& [term, count, spelling, level] : pass_->vocabulary.write(request_.min_count, *encoding)) {
      if (encoding->terms[term].kind != TermKind::cross)
        observer_.note(describe_joined(Term(*encoding, term).title(), spelling, level, count, "level"));
    }
    for (const Column& column : encoding->columns) {
      if (!std::isfinite(column.mean))
        throw InputError(fmt::format("{}: the sum of the column {} overflows. Rescale it.", name, quote(column.name)));
    }
    if (plan_.target_role != Role::categorical && pass_->classes.starts_with_a_heading(*encoding))
      throw InputError(fmt::format(
          "{}: the first row has only words, and the class {}, which no other row has. If it is a second line of the "
          "header, remove it. If it is a row, pass the target to ‹categorical›.",
          pass_->first_place, quote(pass_->classes.first_class())));
    pass_->counters.ignore_in(*encoding, pass_->tallies, observer_);
    return encoding;
  }

  const Sources& sources_;
  const TableRequest& request_;
  const ReadOptions& options_;
  Observer& observer_;
  bool has_lists_;
  TablePlan plan_;
  std::optional<RoleChoice> choice_;
  std::optional<Pass> pass_;
  std::vector<std::string> classes_;
};

}  // namespace

TableReading survey_tables(const Sources& sources, const TableRequest& request, const ReadOptions& options,
                           Observer& observer) {
  return Survey(sources, request, options, observer).run();
}

}  // namespace sparsefit
