#include "io/table/table_rows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/text.hpp"
#include "io/table/cell_numbers.hpp"
#include "io/table/feature_encoder.hpp"
#include "io/table/table_plan.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

/// What a window's rows need, and point to, while it is in flight.
struct Scratch {
  TermPieces found;
  std::deque<std::string> spellings;
  std::vector<double> numbers;  ///< per column, in the current row; NaN if missing
};

std::vector<Duty> needed_duties(const ReadOptions& options) {
  std::vector<Duty> duties;
  if (has_label(options.start)) duties.push_back(kTarget);
  if (options.table.reads_offsets) duties.insert(duties.end(), {kOffset, kExposure});
  if (options.table.surveyed) duties.insert(duties.end(), {kWeight, kGroup});
  return duties;
}

/// Reads the rows of one file.
class RowReader {
 public:
  RowReader(const TableFile& file, const ReadOptions& options, const FeatureEncoder& encoder, Observer& observer)
      : file_(file),
        encoding_(*options.table.encoding),
        encoder_(encoder),
        reader_(encoding_.missing),
        places_(places_in(file, encoding_)),
        has_lists_(has_label_list(options.start)) {
    for (const Duty duty : needed_duties(options)) {
      if (encoding_.duties[duty].empty()) continue;
      duties_[duty] = file.place_of(
          encoding_.duties[duty],
          fmt::format(
              ", which is the {}{}", kDutyNames[duty],
              duty == kOffset || duty == kExposure ? " (predict and evaluate can do without, with --no-offsets)" : ""));
    }
    if (const std::string& name = encoding_.duties[kWeight]; duties_[kTarget] && !name.empty()) {
      duties_[kWeight] = file.header().find(name);
      if (!duties_[kWeight])
        observer.warn(fmt::format("{} has no column {}, so every row has the weight 1", file.name(), quote(name)));
    }
    for (const std::string& name : options.table.keep) kept_.push_back(file.place_of(name, " for --keep"));
    const char stated = options.table.dialect.decimal;
    decimal_ = {
        options.table.surveyed ? options.table.surveyed->decimal : (stated != 0 ? stated : peek_at_decimal_mark()),
        stated != 0};
  }

  void read(TableWindow& window, Scratch& scratch) const {
    TermLevels levels(encoding_, places_);
    scratch.numbers.assign(encoding_.columns.size(), 1);
    std::size_t count = 0;
    file_.for_each_row(window.text, [&](const Cells& cells, std::uint64_t line) {
      read_duties(cells, line, scratch, window.rows);
      read_terms(cells, line, levels, scratch);
      if (!kept_.empty()) keep(cells, window.rows);
      ++count;
    });
    encoder_.encode(scratch.found, count, window.rows);
  }

 private:
  [[nodiscard]] char peek_at_decimal_mark() const {
    std::int64_t lead_of_commas = 0;
    file_.peek([&](const Cells& cells, std::uint64_t /*line*/) {
      const auto count = [&](std::size_t place) {
        const Form form = reader_.read(cells[place]).form;
        lead_of_commas += (form == kComma ? 1 : 0) - (form == kPoint ? 1 : 0);
      };
      for (std::size_t column = 0; column < places_.size(); ++column) {
        if (encoding_.columns[column].role == Role::numeric) count(places_[column]);
      }
      for (const Duty duty : {kTarget, kWeight, kOffset, kExposure}) {
        if (duties_[duty]) count(*duties_[duty]);
      }
    });
    return lead_of_commas > 0 ? ',' : '.';
  }

  [[nodiscard]] double number(std::string_view cell, const std::string& column, std::uint64_t line,
                              bool may_be_missing) const {
    const auto [form, value] = reader_.read(cell);
    if (decimal_.accepts(form)) return value;
    if (form == kMissing && may_be_missing) return NAN;
    throw TextFault{line, 1, explain_no_number(cell, form, column, false)};
  }

  void read_terms(const Cells& cells, std::uint64_t line, TermLevels& levels, Scratch& scratch) const {
    TermPieces& found = scratch.found;
    const auto filled = [&](std::size_t column) {
      return std::isnan(scratch.numbers[column]) ? encoding_.columns[column].mean : scratch.numbers[column];
    };
    for (std::size_t index = 0; index < encoding_.terms.size(); ++index) {
      const TableTerm& term = encoding_.terms[index];
      const std::string& name = encoding_.columns[term.column].name;
      double value = 1;
      if (term.kind == TermKind::number) {
        value = scratch.numbers[term.column] = number(cells[places_[term.column]], name, line, true);
      } else {
        levels.visit(term, cells,
                     [&](std::string_view level) { found.keys.push_back(encoder_.keys().of(index, level)); });
      }
      if (term.kind == TermKind::cross) value = filled(term.column) * filled(term.partner);
      if (std::isinf(value))
        throw TextFault{line, 1, fmt::format("the cross of the column {} overflows. Rescale it.", quote(name))};
      found.pieces.push_back({found.keys.size(), value});
    }
  }

  [[noreturn]] void refuse(Duty duty, std::string_view cell, std::uint64_t line, std::string_view why) const {
    throw TextFault{line, 1, fmt::format("{} in the column {}: {}.", quote(cell), quote(encoding_.duties[duty]), why)};
  }

  void add_label(std::string_view cell, std::uint64_t line, Scratch& scratch, ParsedRows& rows) const {
    if (cell.empty()) refuse(kTarget, cell, line, "the target is missing. Fill it in, or remove the row");
    const bool is_word = has_lists_ ? !std::isfinite(parse_number(cell).value_or(NAN)) : encoding_.target_is_words;
    const double value = is_word ? 0 : number(cell, encoding_.duties[kTarget], line, false) + 0.0;
    if (is_word && std::ranges::any_of(cell, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }))
      refuse(kTarget, cell, line, "a class cannot hold a line end or a control character. Remove it");
    if (!is_ascii(cell) || (!is_word && cell.find(',') != std::string_view::npos))
      cell = scratch.spellings.emplace_back(is_word ? composed(cell) : fmt::format("{}", value));
    rows.labels.push_back(value);
    rows.label_tokens.push_back({cell, static_cast<std::uint32_t>(line), is_word});
  }

  void read_duties(const Cells& cells, std::uint64_t line, Scratch& scratch, ParsedRows& rows) const {
    const auto number_of = [&](Duty duty) {
      return number(cells[*duties_[duty]], encoding_.duties[duty], line, false);
    };
    if (duties_[kTarget] && !has_lists_) add_label(cells[*duties_[kTarget]], line, scratch, rows);
    if (duties_[kTarget] && has_lists_) {
      for (std::string_view list = cells[*duties_[kTarget]]; !list.empty();) {
        const std::string_view label = list.substr(0, list.find_first_of(",;|"));
        if (!trimmed(label).empty()) add_label(trimmed(label), line, scratch, rows);
        list.remove_prefix(std::min(label.size() + 1, list.size()));
      }
      rows.label_ends.push_back(rows.labels.size());
    }
    if (duties_[kWeight]) {
      rows.weights.push_back(number_of(kWeight));
      if (rows.weights.end()[-1] < 0)
        refuse(kWeight, cells[*duties_[kWeight]], line, "the weight is negative. Use weights from 0 up");
    }
    if (duties_[kOffset] || duties_[kExposure]) {
      const double exposure = duties_[kExposure] ? number_of(kExposure) : 1;
      if (exposure <= 0)
        refuse(kExposure, cells[*duties_[kExposure]], line,
               "an exposure must be above 0. Correct it, or remove the row");
      rows.row_offsets.push_back((duties_[kOffset] ? number_of(kOffset) : 0) + std::log(exposure));
    }
    if (duties_[kGroup])
      rows.groups.push_back(cells[*duties_[kGroup]].empty() ? kNoGroup : checksum(cells[*duties_[kGroup]]));
  }

  void keep(const Cells& cells, ParsedRows& rows) const {
    std::string text;
    for (const std::size_t place : kept_) text += csv_cell(cells[place]) + ',';
    rows.kept.push_back(text);
  }

  const TableFile& file_;
  const Encoding& encoding_;
  const FeatureEncoder& encoder_;
  CellReader reader_;
  std::vector<std::size_t> places_, kept_;
  std::array<std::optional<std::size_t>, kDutyNames.size()> duties_;
  bool has_lists_;
  DecimalMark decimal_;
};

const StreamCopy* copy_of(const std::string& path, const TableReading& table) {
  return table.surveyed && table.surveyed->copies.contains(path) ? table.surveyed->copies.at(path).get() : nullptr;
}

}  // namespace

void stream_tables(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                   const std::function<void(const Window&)>& prepare,
                   const std::function<void(const Window&)>& consume) {
  const TableReading& table = options.table;
  const FeatureEncoder encoder(*table.encoding);
  std::vector<std::string> wanted = wanted_columns(*table.encoding, needed_duties(options));
  wanted.insert(wanted.end(), table.keep.begin(), table.keep.end());
  std::vector<Scratch> slots(window_slots());
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::uint64_t unseen = 0;
  for (const std::string& path : paths) {
    TableFile file(path, wanted, options, copy_of(path, table));
    const RowReader reader(file, options, encoder, observer);
    // Every rank cuts the same windows, and takes those that start in its share of the bytes.
    const auto is_own = [&, bytes_before = bytes](const TableWindow& window) {
      return !options.is_shared() ||
             (bytes_before + window.bytes_before) * options.cluster->size() / table.surveyed->bytes ==
                 options.cluster->rank();
    };
    const auto encode = [&](TableWindow& window) {
      if (!is_own(window)) return;
      Scratch& scratch = slots[window.slot];
      scratch.found.keys.clear();
      scratch.found.pieces.clear();
      scratch.spellings.clear();
      window.rows.clear();
      reader.read(window, scratch);
      prepare(window);
    };
    file.read(encode, [&](const TableWindow& window) {
      bytes += window.text.size();
      if (!is_own(window)) return;
      consume(window);
      unseen += slots[window.slot].found.unseen;
      observer.reading(bytes, rows += window.rows.size());
    });
  }
  if (unseen > 0 && !table.surveyed)
    observer.note(fmt::format("unseen levels and words, in {}, counted as 0", counted(unseen, "place")));
}

}  // namespace sparsefit
