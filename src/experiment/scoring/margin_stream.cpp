#include "experiment/scoring/margin_stream.hpp"

#include <fmt/format.h>

#include <cmath>

#include "api/trainer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/scoring/id_shift.hpp"
#include "io/rows/id_table.hpp"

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

struct Scratch {
  Buffer<std::uint32_t> columns;
  Buffer<std::uint64_t> unknown_ids;
  Buffer<double> margins;
  IdRange ids;
};

}  // namespace

void stream_margins(const Model& model, const std::vector<std::string>& paths, const ReadOptions& options,
                    Observer& observer, const MarginHandler& prepare, const MarginHandler& consume) {
  const std::size_t outputs = model.outputs();
  const auto unknown_column = static_cast<std::uint32_t>(model.features.size());
  IdTable known;
  known.add(model.features, Buffer<std::uint32_t>(model.features.size()).data());
  Buffer<double> weights{std::span(model.weights)};
  std::fill_n(weights.extend(outputs), outputs, 0);

  std::vector<Scratch> slots(window_slots());
  const auto compute = [&](const Window& window) {
    const ParsedRows& rows = window.rows;
    Scratch& slot = slots[window.slot];
    slot.columns.resize(rows.ids.size());
    slot.unknown_ids.clear();
    IdRange ids;
    known.find(rows.ids, slot.columns.data());
    for (std::size_t entry = 0; entry < rows.ids.size(); ++entry) {
      ids.include({rows.ids[entry], rows.ids[entry]});
      if (slot.columns[entry] != IdTable::kAbsent) continue;
      slot.columns[entry] = unknown_column;
      slot.unknown_ids.push_back(rows.ids[entry]);
    }
    slot.ids = ids;
    slot.margins.resize(rows.size() * outputs);
    const SparseView matrix{rows.size(),         unknown_column + std::size_t{1},
                            rows.offsets.data(), slot.columns.data(),
                            rows.values.data(),  ValueType::doubles};
    compute_margins(model, matrix, weights, slot.margins);
    prepare(window, slot.margins);
  };

  UnknownFeatures unknown;
  IdRange seen;
  std::uint64_t rows_before = 0;
  stream_rows(paths, options, observer, compute, [&](const Window& window) {
    const Scratch& slot = slots[window.slot];
    if (window.first_line == 1) rows_before = 0;
    for (std::size_t at = 0; at < slot.margins.size(); ++at) {
      if (std::isfinite(slot.margins[at])) continue;
      throw InputError(fmt::format("{}: the prediction for row {} overflows. Scale the data like the training data.",
                                   window.file, rows_before + at / outputs + 1));
    }
    rows_before += window.rows.size();
    unknown.add(slot.unknown_ids);
    seen.include(slot.ids);
    consume(window, slot.margins);
  });
  unknown.report(observer);
  warn_of_shifted_ids(model.trained_ids, seen, display_name(paths[0]), observer);
}

}  // namespace sparsefit
