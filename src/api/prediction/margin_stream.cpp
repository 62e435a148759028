#include "api/prediction/margin_stream.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <numeric>

#include "analysis/scoring/id_shift.hpp"
#include "api/argument_checks.hpp"
#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "data/id_table.hpp"
#include "io/rows/row_numbers.hpp"
#include "model/predictor.hpp"

namespace sparsefit {
namespace {

/// Counts distinct unknown ids up to a limit, so that memory does not grow with the input.
class UnknownFeatures {
 public:
  void add(std::span<const std::uint64_t> ids) {
    entries_ += ids.size();
    if (distinct_.size() > kMostCounted) return;
    numbers_.resize(ids.size());
    distinct_.add(ids, numbers_.data());
  }

  void report(Observer& observer) const {
    if (entries_ == 0) return;
    observer.note(
        fmt::format("{}{} that the model has no weight for (unseen, or zeroed by an L1 penalty), in {}, counted as 0",
                    distinct_.size() > kMostCounted ? "over " : "",
                    counted(std::min(distinct_.size(), kMostCounted), "feature"), counted(entries_, "place")));
  }

 private:
  static constexpr std::size_t kMostCounted = 100'000;
  IdTable distinct_;
  Buffer<std::uint32_t> numbers_;
  std::uint64_t entries_ = 0;
};

struct Scratch : WindowMargins {
  Buffer<std::uint64_t> unknown_ids;
  IdRange ids;

  void take_offsets(std::span<const double> own) {
    offsets.clear();
    offsets.append(own);
    add_offsets(own, margins);
    add_offsets(own, null_margins);
  }
};

/// Looks up the ids of one window after another, on any thread.
class WindowPredictor {
 public:
  explicit WindowPredictor(const Model& model) : model_(model), predictor_(model, number_features()) {}

  void compute(const ParsedRows& rows, Scratch& slot) const {
    const auto unknown_column = static_cast<std::uint32_t>(model_.features.size());
    slot.columns.resize(rows.ids.size());
    slot.unknown_ids.clear();
    IdRange ids;
    known_.find(rows.ids, slot.columns.data());
    for (std::size_t entry = 0; entry < rows.ids.size(); ++entry) {
      ids.include({rows.ids[entry], rows.ids[entry]});
      if (slot.columns[entry] != IdTable::kAbsent) continue;
      slot.columns[entry] = unknown_column;
      slot.unknown_ids.push_back(rows.ids[entry]);
    }
    slot.ids = ids;
    slot.margins.resize(rows.size() * model_.outputs());
    slot.null_margins.resize(rows.size());
    const SparseView matrix{rows.size(),         unknown_column + std::size_t{1},
                            rows.offsets.data(), slot.columns.data(),
                            rows.values.data(),  ValueType::doubles};
    predictor_.margins(matrix, slot.margins);
    predictor_.null_margins(matrix, slot.null_margins);
  }

 private:
  /// A column per feature, and one more for all unknown ids.
  Buffer<std::uint32_t> number_features() {
    Buffer<std::uint32_t> positions(model_.features.size() + 1);
    known_.add(model_.features, positions.data());
    std::iota(positions.begin(), positions.end(), 0U);
    return positions;
  }

  const Model& model_;
  IdTable known_;
  Predictor predictor_;
};

ReadOptions reading_to(Purpose purpose, const Model& model, const DataOptions& options) {
  constexpr std::size_t kWindowBytesTimesOutputs = std::size_t{1} << 25;
  const bool has_columns = model.encoding && model.encoding->has_offsets();
  if (model.has_offsets && !has_columns && options.offsets.empty() && !options.no_offsets)
    throw UsageError("the model was trained with offsets. Pass ‹offsets› FILE, or ‹no_offsets› to take them as 0.");
  ReadOptions reading = reading_for(model, options);
  reading.is_prompt = purpose == Purpose::predicting;
  if (model.encoding && purpose == Purpose::predicting) reading.start = RowStart::nothing;
  reading.window_bytes = std::min(reading.window_bytes, divide_up(kWindowBytesTimesOutputs, model.outputs()));
  return reading;
}

void check_finite(const Model& model, const Window& window, std::span<const double> margins,
                  std::uint64_t rows_before) {
  const double largest = traits_of(model.loss).has_log_link ? std::log(DBL_MAX) : DBL_MAX;
  for (std::size_t at = 0; at < margins.size(); ++at) {
    if (margins[at] >= -DBL_MAX && margins[at] <= largest) continue;
    const Buffer<double>& offsets = window.rows.row_offsets;
    if (model.outputs() == 1 && !offsets.empty() && offsets[at] == -INFINITY && margins[at] < 0)
      continue;  // no exposure
    throw InputError(fmt::format("{}: the prediction for row {} overflows. Scale the data like the training data.",
                                 window.file, rows_before + at / model.outputs() + 1));
  }
}

}  // namespace

void stream_margins(const Model& model, const std::vector<std::string>& paths, const DataOptions& options,
                    Purpose purpose, Observer& observer, const MarginHandler& prepare, const MarginHandler& consume) {
  check_model(model);
  check_data_options(paths, options);
  const ReadOptions reading = reading_to(purpose, model, options);
  const bool has_offsets = !options.offsets.empty();
  const Buffer<double> offsets = has_offsets ? read_offsets(options.offsets) : Buffer<double>();
  const WindowPredictor predictor(model);
  std::vector<Scratch> slots(window_slots());
  const auto compute = [&](const Window& window) {
    predictor.compute(window.rows, slots[window.slot]);
    if (reading.table.reads_offsets) slots[window.slot].take_offsets(window.rows.row_offsets);
    if (!has_offsets) prepare(window, slots[window.slot]);
  };

  UnknownFeatures unknown;
  IdRange seen;
  std::uint64_t rows = 0;
  std::uint64_t rows_of_file = 0;
  std::string file;
  stream_rows(paths, reading, observer, compute, [&](const Window& window) {
    Scratch& slot = slots[window.slot];
    const std::uint64_t first = std::exchange(rows, rows + window.rows.size() + window.rows.left_out.size());
    if (has_offsets) {
      if (rows > offsets.size()) return;  // the rest is only counted, for the message
      // Only now is it known which rows these are.
      Buffer<double> own;
      for (std::uint64_t row = first; row < rows; ++row) {
        if (!std::ranges::binary_search(window.rows.left_out, row - first)) own.push_back(offsets[row]);
      }
      slot.take_offsets(own);
      prepare(window, slot);
    }
    if (std::exchange(file, window.file) != window.file) rows_of_file = 0;
    check_finite(model, window, slot.margins, rows_of_file);
    rows_of_file += window.rows.size();
    if (!model.encoding) unknown.add(slot.unknown_ids);
    seen.include(slot.ids);
    consume(window, slot);
  });
  if (has_offsets) check_offset_count(options.offsets, offsets.size(), rows, name_of_rows(paths, options));
  unknown.report(observer);
  if (!model.encoding) warn_of_shifted_ids(model.trained_ids, seen, name_of_rows(paths, options), observer);
}

}  // namespace sparsefit
