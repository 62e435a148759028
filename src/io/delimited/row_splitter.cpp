#include "io/delimited/row_splitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMaskBytes = 64;

using Bytes = char __attribute__((vector_size(16)));

/// A bit for each of 16 bytes that are all ones or all zeros.
std::uint64_t bits_of(Bytes flags) {
#ifdef __SSE2__
  return static_cast<std::uint64_t>(__builtin_ia32_pmovmskb128(flags));
#else
  constexpr std::uint64_t kLowest = 0x0101'0101'0101'0101;
  constexpr std::uint64_t kGathering = 0x0102'0408'1020'4080;
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(flags);
  return (low & kLowest) * kGathering >> 56 | (high & kLowest) * kGathering >> 56 << 8;
#endif
}

/// Baseline x86-64 has no instruction for this, and a call costs more.
std::size_t count_bits(std::uint64_t bits) {
  bits -= bits >> 1 & 0x5555'5555'5555'5555;
  bits = (bits & 0x3333'3333'3333'3333) + (bits >> 2 & 0x3333'3333'3333'3333);
  return ((bits + (bits >> 4)) & 0x0F0F'0F0F'0F0F'0F0F) * 0x0101'0101'0101'0101 >> 56;
}

/// The cells of one window's rows go here.
class ColumnFiller {
 public:
  ColumnFiller(std::span<const std::size_t> places, std::size_t most_rows, SourceBatch& batch)
      : places_(places), batch_(batch) {
    batch.columns.resize(places.size());
    batch.lines.resize(most_rows);
    for (SourceColumn& column : batch.columns) {
      column.strings.resize(most_rows);
      cells_.push_back(column.strings.data());
    }
  }
  ColumnFiller(const ColumnFiller&) = delete;
  ColumnFiller& operator=(const ColumnFiller&) = delete;
  ~ColumnFiller() {
    batch_.lines.resize(rows);
    for (SourceColumn& column : batch_.columns) column.strings.resize(rows);
  }

  template <class CellAt>
  void add(std::uint64_t line, const CellAt& cell_at) {
    for (std::size_t column = 0; column < places_.size(); ++column) cells_[column][rows] = cell_at(places_[column]);
    batch_.lines[rows++] = static_cast<std::uint32_t>(line);
  }

  std::size_t rows = 0;

 private:
  std::span<const std::size_t> places_;
  SourceBatch& batch_;
  std::vector<std::string_view*> cells_;
};

}  // namespace

void RowSplitter::find_marks(std::string_view text, char delimiter) {
  // A mark is the place after its byte, so the first cell starts at one too.
  constexpr std::size_t kAtOnce = 8;
  marks_.resize(text.size() + kMaskBytes + 1);
  stops_.resize(text.size());
  std::uint32_t* const all_marks = marks_.data();
  std::uint32_t* stop = stops_.data();
  std::size_t before = 1;
  all_marks[0] = 0;
  for (std::size_t first = 0; first < text.size(); first += kMaskBytes) {
    std::array<Bytes, kMaskBytes / sizeof(Bytes)> block{};
    if (text.size() - first >= kMaskBytes) {
      std::memcpy(block.data(), &text[first], kMaskBytes);
    } else {
      std::memcpy(block.data(), &text[first], text.size() - first);
    }
    std::uint64_t marks = 0;
    std::uint64_t stops = 0;
#pragma GCC unroll 4
    for (std::size_t part = 0; part < block.size(); ++part) {
      const Bytes bytes = block[part];
      stops |= bits_of(reinterpret_cast<Bytes>((bytes == '\n') | (bytes == '\r') | (bytes == '"')))
               << (sizeof(Bytes) * part);
      marks |= bits_of(reinterpret_cast<Bytes>(bytes == delimiter)) << (sizeof(Bytes) * part);
    }
    marks |= stops;

    for (; stops != 0; stops &= stops - 1)
      *stop++ = static_cast<std::uint32_t>(before + count_bits(marks & (stops - 1) & ~stops));
    // Writing a few too many makes the number of rounds predictable.
    std::uint32_t* out = all_marks + std::exchange(before, before + count_bits(marks));
    for (; marks != 0; out += kAtOnce) {
#pragma GCC unroll 8
      for (std::size_t at = 0; at < kAtOnce; ++at, marks &= marks - 1)
        out[at] = static_cast<std::uint32_t>(first + 1) +
                  static_cast<std::uint32_t>(std::countr_zero(marks | std::uint64_t{1} << 63));
    }
  }
  marks_.resize(before);
  stops_.resize(static_cast<std::size_t>(stop - stops_.data()));
}

void RowSplitter::check_length(const Cells& cells, const RowLayout& layout, const RecordSplitter& splitter) {
  if (layout.fits(cells)) return;
  const std::size_t width = layout.names.size();
  if (cells.size() > width || cells.size() == 1) throw layout.misfit(cells, splitter);
  // Two short lines that add up to a row were cut by a line end in a cell.
  if (short_rows.count > 0 && 2 * cells.size() != width + 1 &&
      last_short_ == std::pair(splitter.line(), width + 1 - cells.size()))
    throw RowFault(short_rows.first);
  last_short_ = {splitter.lines(), cells.size()};
  if (short_rows.count++ == 0) short_rows.first = layout.misfit(cells, splitter);
}

std::uint64_t RowSplitter::split(std::string_view text, const RowLayout& layout, std::span<const std::size_t> places,
                                 bool is_end, SourceBatch& batch) {
  find_marks(text, layout.syntax.delimiter);
  short_rows = {};
  const auto ends_row = [&](std::uint32_t stop) { return text[marks_[stop] - 1] != '"'; };
  ColumnFiller filler(places, static_cast<std::size_t>(std::ranges::count_if(stops_, ends_row)), batch);
  RecordSplitter splitter(text, layout.syntax, unquoted_);
  const std::size_t width = layout.usual_cells;
  const std::size_t named = layout.names.size();
  // Files that were joined end to end repeat their header.
  const std::string_view first_name = layout.header.size() < 2 ? "\"" : std::string_view(layout.header[0]);
  const auto is_plainly_other = [&](char start) { return is_digit(start) && !first_name.starts_with(start); };
  Cells cells;

  std::uint64_t line = 0;
  std::size_t filled_rows = 0;
  std::uint32_t start = 0;  // the mark at which the next line starts
  for (const std::uint32_t* stop = stops_.begin(); stop < stops_.end();) {
    const std::uint32_t* own = &marks_[start];
    const auto cell_at = [&](std::size_t place) {
      return unpadded({&text[own[place]], own[place + 1] - own[place] - 1});
    };
    // Most lines have no quote and the usual number of cells, so the marks say all.
    if (*stop - start == width && width > 1 && !is_end && ends_row(*stop) && own[width] - own[named] == width - named &&
        own[width] - own[0] <= kLongestRecord && (is_plainly_other(text[own[0]]) || cell_at(0) != first_name)) {
      filler.add(line++, cell_at);
      stop += text[own[width] - 1] == '\r' && own[width] < text.size() && text[own[width]] == '\n' ? 2 : 1;
      start = stop[-1];
      continue;
    }
    splitter.skip_to(own[0], line);
    const bool has_record = splitter.next(cells);
    line = splitter.lines();
    while (stop < stops_.end() && marks_[*stop] <= splitter.position()) start = *stop++;
    if (!has_record || (layout.header.size() > 1 && std::ranges::equal(cells, layout.header))) continue;
    check_length(cells, layout, splitter);
    filler.add(splitter.line(), [&](std::size_t place) { return place < cells.size() ? cells[place] : ""; });
    if (!std::ranges::all_of(cells, &std::string_view::empty)) filled_rows = filler.rows;
  }
  if (is_end) filler.rows = filled_rows;
  return line;
}

}  // namespace sparsefit
