#include "io/table/table_survey.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/table/column_tally.hpp"
#include "io/table/table_doubts.hpp"
#include "io/table/vocabulary.hpp"

namespace sparsefit {
namespace {

/// The forms in one window, per tallied column.
class WindowForms {
 public:
  void reset(std::size_t columns) {
    counts_.assign(columns, {});
    first_words_.resize(columns);
    examples_.clear();
  }
  void add(std::size_t column, std::string_view cell, CellNumber number, std::uint64_t line) {
    FormCounts& counts = counts_[column];
    if (counts.cells[number.form]++ == 0 && number.form > kCode) {
      examples_.push_back({column, number.form, cell, line});
      if (number.form == kWord) first_words_[column] = cell;
    }
    if (number.form != kWord) return counts.sum.add(number.value);
    counts.words_differ = counts.words_differ || cell != first_words_[column];
  }
  void add_to(std::span<ColumnTally> tallies, std::string_view file, std::uint64_t first_line) const {
    for (const auto& [column, form, cell, line] : examples_)
      tallies[column].add_example(form, cell, file, first_line + line);
    for (std::size_t column = 0; column < counts_.size(); ++column) tallies[column].add(counts_[column]);
  }

 private:
  struct Example {
    std::size_t column;
    Form form;
    std::string_view cell;
    std::uint64_t line;
  };
  std::vector<FormCounts> counts_;
  std::vector<std::string_view> first_words_;
  std::vector<Example> examples_;
};

struct WindowSurvey {
  WindowForms forms;
  Occurrences found;
  std::uint32_t rows = 0;
};

/// Levels can be counted only once the columns' roles are known. Those are guessed from the first rows, and the files
/// are read again if the rest prove that wrong.
class Survey {
 public:
  Survey(const std::vector<std::string>& paths, const TableRequest& request, const ReadOptions& options,
         Observer& observer)
      : paths_(paths), request_(request), options_(options), observer_(observer) {
    for (const std::string& path : paths) {
      if (std::error_code error; path != "-" && std::filesystem::is_regular_file(path, error)) continue;
      if (options.is_shared())
        throw InputError(display_name(path) +
                         ": the ranks can share only regular files. Save the data where all of them see it.");
      surveyed_.copies.emplace(path, std::make_shared<StreamCopy>(path));
    }
  }

  TableReading run() {
    guess_roles();
    do {
      read_all();
    } while (settle_roles());
    const auto encoding = std::make_shared<Encoding>(plan_.start);
    vocabulary_->write(rows_, request_.min_count, check_columns(*encoding), *encoding);
    vocabulary_.reset();
    report_columns(*encoding, observer_);
    surveyed_.decimal = decimal().mark;
    TableReading reading = options_.table;
    reading.encoding = encoding;
    reading.surveyed = std::make_shared<TableReading::Surveyed>(surveyed_);
    return reading;
  }

 private:
  [[nodiscard]] TableFile open(const std::string& path, std::span<const std::string> wanted) const {
    const auto copy = surveyed_.copies.find(path);
    return {path, wanted, options_, copy == surveyed_.copies.end() ? nullptr : copy->second.get()};
  }
  [[nodiscard]] DecimalMark decimal() const {
    const char stated = options_.table.dialect.decimal;
    return {stated != 0 ? stated : likely_decimal_mark(tallies_), stated != 0};
  }

  /// The columns whose cells may be numbers, with their places. The target's tally comes after those of the columns.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> tallied(const TableFile& file,
                                                                         std::span<const std::size_t> places) const {
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t column = 0; column < places.size(); ++column) {
      if (plan_.is_open[column] || plan_.start.columns[column].role == Role::numeric)
        pairs.emplace_back(column, places[column]);
    }
    const std::size_t target = file.place_of(plan_.start.duties[kTarget], ", which is the target");
    if (!has_label_list(options_.start)) pairs.emplace_back(places.size(), target);
    return pairs;
  }

  void guess_roles() {
    std::vector<std::string> wanted;
    std::ranges::copy_if(request_.duties, std::back_inserter(wanted),
                         [](const std::string& name) { return !name.empty(); });
    const TableFile file = open(paths_[0], request_.prior != nullptr ? wanted_columns(*request_.prior, {}) : wanted);
    plan_ = plan_table(request_, file);
    for (std::size_t place = 0; place < file.header().names().size(); ++place) {
      if (file.header().names()[place].empty())
        observer_.note(fmt::format("column {} has no name, and is ignored", place + 1));
    }
    const auto columns = tallied(file, places_in(file, plan_.start));
    const CellReader reader(plan_.start.missing);
    tallies_.assign(plan_.start.columns.size() + 1, {});
    WindowForms forms;
    file.peek([&](const Cells& cells, std::uint64_t line) {
      forms.reset(tallies_.size());
      for (const auto& [column, place] : columns) forms.add(column, cells[place], reader.read(cells[place]), line);
      forms.add_to(tallies_, file.name(), 0);
    });
    settle_roles();
  }

  /// Returns whether any role changed.
  bool settle_roles() {
    const DecimalMark mark = decimal();
    bool has_changed = false;
    for (std::size_t column = 0; column < plan_.is_open.size(); ++column) {
      if (!plan_.is_open[column]) continue;
      const Role role = tallies_[column].role(mark);
      has_changed = std::exchange(plan_.start.columns[column].role, role) != role || has_changed;
    }
    plan_.make_terms();
    return has_changed;
  }

  void read_all() {
    tallies_.assign(tallies_.size(), {});
    vocabulary_.emplace(plan_.start);
    rows_ = surveyed_.bytes = 0;
    for (const std::string& path : paths_) {
      TableFile file = open(path, wanted_columns(plan_.start, std::array{kTarget}));
      read(file);
    }
  }

  void read(TableFile& file) {
    const Encoding& start = plan_.start;
    const std::vector<std::size_t> places = places_in(file, start);
    const auto columns = tallied(file, places);
    const CellReader reader(start.missing);
    const LevelKeys keys(start);
    std::vector<WindowSurvey> slots(window_slots());
    const auto look = [&](TableWindow& window) {
      WindowSurvey& own = slots[window.slot];
      own.forms.reset(tallies_.size());
      own.found.clear();
      own.rows = 0;
      TermLevels levels(start, places);
      file.for_each_row(window.text, [&](const Cells& cells, std::uint64_t line) {
        for (const auto& [column, place] : columns)
          own.forms.add(column, cells[place], reader.read(cells[place]), line);
        for (std::uint32_t term = 0; term < start.terms.size(); ++term) {
          levels.visit(start.terms[term], cells, [&](std::string_view level) {
            own.found.keys.push_back(keys.of(term, level));
            own.found.places.push_back({term, own.rows});
            own.found.levels.push_back(level);
          });
        }
        ++own.rows;
      });
    };
    file.read(look, [&](const TableWindow& window) {
      const WindowSurvey& own = slots[window.slot];
      own.forms.add_to(tallies_, window.file, window.first_line);
      vocabulary_->add(own.found, std::exchange(rows_, rows_ + own.rows));
      observer_.reading(surveyed_.bytes += window.text.size(), rows_);
      if (vocabulary_->bytes() <= options_.memory) return;
      throw InputError(fmt::format(
          "{}: the levels and words do not fit in {} of memory. Pass --hash-bits with a smaller number, such as 20.",
          window.file, format_bytes(options_.memory)));
    });
  }

  /// Refuses stray words, sets the means, and returns how many numbers each column lacks.
  std::vector<std::uint64_t> check_columns(Encoding& encoding) const {
    const DecimalMark mark = decimal();
    std::vector<std::uint64_t> missing;
    for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
      Column& column = encoding.columns[index];
      const FormCounts& counts = tallies_[index].counts();
      missing.push_back(counts.cells[kMissing]);
      if (const auto place = tallies_[index].only_formatted(); place && column.role == Role::categorical)
        observer_.warn(
            fmt::format("{}: the column {} is categorical, since its numbers have grouping marks or units. To use "
                        "their values, save them as plain numbers.",
                        *place, quote(column.name)));
      if (column.role != Role::numeric) continue;
      tallies_[index].check_numbers(mark, column.name, request_.prior == nullptr);
      if (request_.prior == nullptr && counts.numbers(mark) > 0)
        column.mean = counts.sum.value() / static_cast<double>(counts.numbers(mark));
      if (!std::isfinite(column.mean))
        throw InputError(fmt::format("{}: the sum of the column {} overflows. Rescale it.", display_name(paths_[0]),
                                     quote(column.name)));
    }
    const ColumnTally& target = tallies_.back();
    encoding.target_is_words =
        !options_.regression && !has_label_list(options_.start) && target.role(mark) != Role::numeric;
    if (!encoding.target_is_words) target.check_numbers(mark, encoding.duties[kTarget], false);
    return missing;
  }

  const std::vector<std::string>& paths_;
  const TableRequest& request_;
  const ReadOptions& options_;
  Observer& observer_;
  TableReading::Surveyed surveyed_{};
  TablePlan plan_;
  std::vector<ColumnTally> tallies_;
  std::optional<Vocabulary> vocabulary_;
  std::uint64_t rows_ = 0;
};

}  // namespace

TableReading survey_tables(const std::vector<std::string>& paths, const TableRequest& request,
                           const ReadOptions& options, Observer& observer) {
  check_readable(paths);
  return Survey(paths, request, options, observer).run();
}

}  // namespace sparsefit
