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

/// Each batch reads its different words anew, which in a smaller one takes longer than all its numbers.
constexpr std::size_t kCellsPerBatch = std::size_t{1} << 17;
constexpr std::size_t kLeastBatchRows = 16;

struct FrameBatch : SourceBatch {
  FrameColumn::Texts texts;
  std::shared_ptr<const Frame> part;
  std::size_t first_in_part = 0;
};

/// As a file's reader gives them.
std::string with_plain_line_ends(std::string_view text) {
  std::string plain(take_line(text));
  while (!text.empty()) plain.append(1, '\n').append(take_line(text));
  return plain;
}

class WholeFrame final : public FrameParts {
 public:
  explicit WholeFrame(std::shared_ptr<const Frame> frame) : frame_(std::move(frame)) {}

  [[nodiscard]] const Frame& head() const override { return *frame_; }
  void start(std::span<const std::size_t> /*places*/) override { unread_ = frame_; }
  std::shared_ptr<const Frame> next() override { return std::exchange(unread_, nullptr); }

 private:
  std::shared_ptr<const Frame> frame_, unread_;
};

class FrameSource final : public Source {
 public:
  explicit FrameSource(std::unique_ptr<FrameParts> parts) : parts_(std::move(parts)), head_(parts_->head()) {}

  [[nodiscard]] const std::string& name() const override { return head_.name; }
  [[nodiscard]] const ColumnNames& names() const override { return head_.names; }
  [[nodiscard]] std::string place_of(std::uint64_t line) const override {
    return fmt::format("{}, row {}", name(), line);
  }
  [[nodiscard]] bool is_typed() const override { return true; }
  [[nodiscard]] std::optional<Role> role_of(std::size_t place) const override { return head_.columns[place].role; }

  void peek(std::span<const std::size_t> places, const Handler& take) override {
    start(places);
    cut(0, batch_rows_, 0);
    gather(slots_[0]);
    take(slots_[0]);
  }

  void read(const Job& job) override {
    start(job.places);
    std::uint64_t line = first_line();
    const auto fill = [&](std::size_t slot) { return cut(slot, batch_rows_, job.looks_for_totals ? kLastRows : 0); };
    const auto parse = [&](std::size_t slot) {
      FrameBatch& batch = slots_[slot];
      if (job.is_wanted && !job.is_wanted(batch)) return batch.lines.clear();
      gather(batch);
      check_strings(batch);
      job.prepare(batch);
    };
    const auto consume = [&](std::size_t slot) {
      line += slots_[slot].bytes / row_bytes();
      job.consume(slots_[slot]);
    };
    try {
      run_windows({fill, parse, consume});
      while (cut(0, 1, 0)) {
        slots_[0].is_last_row = true;
        parse(0);
        consume(0);
      }
    } catch (const RowFault& fault) {
      throw InputError(fmt::format("{}: {}", place_of(line + fault.line), fault.message));
    }
    parts_->finish();
  }

 private:
  [[nodiscard]] std::uint64_t first_line() const { return parts_->is_file() ? 1 : 0; }
  /// Progress and the ranks' shares go by bytes, so a cell counts as a double.
  [[nodiscard]] std::uint64_t row_bytes() const {
    return sizeof(double) * std::max<std::size_t>(head_.columns.size(), 1);
  }

  void start(std::span<const std::size_t> places) {
    for (const std::size_t place : places) {
      if (head_.columns[place].append) continue;
      throw InputError(fmt::format("{}: the column {} {}{}", name(), quote(names().all()[place]),
                                   head_.columns[place].problem,
                                   parts_->is_file() ? " Or train without it, with ‹ignore›." : ""));
    }
    parts_->start(places);
    places_ = places;
    batch_rows_ = std::max(kLeastBatchRows, kCellsPerBatch / (places.size() + 1));
    waiting_.clear();
    next_row_ = first_in_part_ = waiting_rows_ = 0;
  }

  /// Gives a slot up to `most` rows of one part, but none of the table's last `spared`. False if those are none.
  bool cut(std::size_t slot, std::size_t most, std::size_t spared) {
    while (waiting_rows_ <= spared) {
      std::shared_ptr<const Frame> part = parts_->next();
      if (!part) break;
      waiting_rows_ += part->rows;
      waiting_.push_back(std::move(part));
    }
    while (!waiting_.empty() && first_in_part_ == waiting_.front()->rows) {
      waiting_.pop_front();
      first_in_part_ = 0;
    }
    FrameBatch& batch = slots_[slot];
    const bool has_rows = waiting_rows_ > spared;
    const std::size_t rows =
        has_rows ? std::min({most, waiting_.front()->rows - first_in_part_, waiting_rows_ - spared}) : 0;
    batch.slot = slot;
    batch.part = has_rows ? waiting_.front() : nullptr;
    batch.first_in_part = std::exchange(first_in_part_, first_in_part_ + rows);
    batch.first_line = first_line() + next_row_;
    batch.bytes_before = next_row_ * row_bytes();
    batch.bytes = rows * row_bytes();
    batch.lines.resize(rows);
    std::iota(batch.lines.begin(), batch.lines.end(), 0U);
    next_row_ += rows;
    waiting_rows_ -= rows;
    return has_rows;
  }

  void gather(FrameBatch& batch) const {
    batch.texts.clear();
    batch.columns.resize(places_.size());
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const FrameColumn& own = (batch.part ? *batch.part : head_).columns[places_[at]];
      SourceColumn& column = batch.columns[at];
      column.type = own.type;
      column.strings.clear();
      column.values.clear();
      own.append(batch.first_in_part, batch.rows(), column, batch.texts);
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

  std::unique_ptr<FrameParts> parts_;
  const Frame& head_;
  std::span<const std::size_t> places_;
  std::vector<FrameBatch> slots_ = std::vector<FrameBatch>(window_slots());
  std::deque<std::shared_ptr<const Frame>> waiting_;  ///< the parts with rows that no batch has had
  std::size_t batch_rows_ = 0, next_row_ = 0, first_in_part_ = 0, waiting_rows_ = 0;
};

}  // namespace

std::unique_ptr<Source> source_of(std::unique_ptr<FrameParts> parts) {
  return std::make_unique<FrameSource>(std::move(parts));
}

Sources sources_of(std::shared_ptr<const Frame> frame) {
  return {1,
          [frame = std::move(frame)](std::size_t /*index*/, const Expected& /*expected*/) {
            return source_of(std::make_unique<WholeFrame>(frame));
          },
          true};
}

double as_written(float value) {
  std::array<char, 32> text{};
  return parse_number({text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr}).value_or(value);
}

}  // namespace sparsefit
