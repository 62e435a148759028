#include "io/frames/frame_source.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/rows/window_pipeline.hpp"
#include "io/stream/line_windows.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kCellsPerBatch = std::size_t{1} << 15;
constexpr std::size_t kLeastBatchRows = 16;

struct FrameBatch : SourceBatch {
  FrameColumn::Texts texts;
  std::size_t end = 0;  ///< of its rows in the frame
};

/// As a file's reader gives them.
std::string with_plain_line_ends(std::string_view text) {
  std::string plain(take_line(text));
  while (!text.empty()) plain.append(1, '\n').append(take_line(text));
  return plain;
}

class FrameSource final : public Source {
 public:
  explicit FrameSource(std::shared_ptr<const Frame> frame) : frame_(std::move(frame)) {}

  [[nodiscard]] const std::string& name() const override { return frame_->name; }
  [[nodiscard]] const ColumnNames& names() const override { return frame_->names; }
  [[nodiscard]] std::string place_of(std::uint64_t line) const override {
    return fmt::format("{}, row {}", name(), line);
  }
  [[nodiscard]] bool is_typed() const override { return true; }
  [[nodiscard]] std::optional<Role> role_of(std::size_t place) const override { return frame_->columns[place].role; }

  void peek(std::span<const std::size_t> places, const Handler& take) override {
    start(places);
    FrameBatch& batch = cut(0, std::min(batch_rows_, frame_->rows));
    gather(batch);
    take(batch);
  }

  void read(const Job& job) override {
    start(job.places);
    const std::size_t end = frame_->rows - std::min(frame_->rows, job.looks_for_totals ? kLastRows : 0);
    std::uint64_t line = 0;
    const auto fill = [&](std::size_t slot) { return cut(slot, std::min(batch_rows_, end - next_row_)).rows() > 0; };
    const auto parse = [&](std::size_t slot) {
      gather(slots_[slot]);
      check_strings(slots_[slot]);
      job.prepare(slots_[slot]);
    };
    const auto consume = [&](std::size_t slot) {
      line = slots_[slot].end;
      job.consume(slots_[slot]);
    };
    try {
      run_windows({fill, parse, consume});
      while (next_row_ < frame_->rows) {
        cut(0, 1).is_last_row = true;
        parse(0);
        consume(0);
      }
    } catch (const RowFault& fault) {
      throw InputError(fmt::format("{}: {}", place_of(line + fault.line), fault.message));
    }
  }

 private:
  void start(std::span<const std::size_t> places) {
    for (const std::size_t place : places) {
      if (frame_->columns[place].append) continue;
      throw InputError(
          fmt::format("{}: the column {} {}", name(), quote(names().all()[place]), frame_->columns[place].problem));
    }
    places_ = places;
    batch_rows_ = std::max(kLeastBatchRows, kCellsPerBatch / (places.size() + 1));
    next_row_ = 0;
  }

  FrameBatch& cut(std::size_t slot, std::size_t rows) {
    FrameBatch& batch = slots_[slot];
    batch.slot = slot;
    batch.bytes_before = batch.first_line = next_row_;
    batch.end = next_row_ += rows;
    batch.lines.resize(rows);
    std::iota(batch.lines.begin(), batch.lines.end(), 0U);
    return batch;
  }

  void gather(FrameBatch& batch) const {
    batch.texts.clear();
    batch.columns.resize(places_.size());
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const FrameColumn& own = frame_->columns[places_[at]];
      SourceColumn& column = batch.columns[at];
      column.type = own.type;
      column.strings.clear();
      column.values.clear();
      own.append(batch.first_line, batch.rows(), column, batch.texts);
      for (std::string_view& text : column.strings) {
        text = unpadded(text);
        if (text.find('\r') != std::string_view::npos) text = batch.texts.emplace_back(with_plain_line_ends(text));
      }
    }
  }

  void check_strings(const FrameBatch& batch) const {
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const Buffer<std::string_view>& strings = batch.columns[at].strings;
      for (std::size_t row = 0; row < strings.size(); ++row) {
        if (strings[row].find('\0') == std::string_view::npos) continue;
        throw RowFault{row, fmt::format("{} in the column {}: a cell cannot hold a NUL. Remove it.",
                                        quote(strings[row]), quote(names().all()[places_[at]]))};
      }
    }
  }

  std::shared_ptr<const Frame> frame_;
  std::span<const std::size_t> places_;
  std::vector<FrameBatch> slots_ = std::vector<FrameBatch>(window_slots());
  std::size_t batch_rows_ = 0, next_row_ = 0;
};

}  // namespace

Sources sources_of(std::shared_ptr<const Frame> frame) {
  return {1,
          [frame = std::move(frame)](std::size_t /*index*/, const Expected& /*expected*/) {
            return std::make_unique<FrameSource>(frame);
          },
          true};
}

double as_written(float value) {
  std::array<char, 32> text{};
  return parse_number({text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr}).value_or(value);
}

}  // namespace sparsefit
