#include "io/delimited/row_splitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cells/cell.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMaskBytes = 64;

/// A bit for each of 64 bytes that passes the test. The first loop becomes vector code.
template <class Test>
std::uint64_t mask_of(const char* text, const Test& test) {
  std::array<std::uint8_t, kMaskBytes> flags;
  for (std::size_t at = 0; at < flags.size(); ++at) flags[at] = test(text[at]);
  std::uint64_t mask = 0;
#pragma GCC unroll 8
  for (std::size_t first = 0; first < flags.size(); first += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &flags[first], sizeof eight);
    mask |= (eight * 0x0102'0408'1020'4080) >> 56 << first;  // gathers the bytes' lowest bits
  }
  return mask;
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
  marks_.resize(text.size() + 1);
  stops_.resize(text.size() + 1);
  marks_[0] = 0;
  std::uint32_t* mark = marks_.data() + 1;
  std::uint32_t* stop = stops_.data();
  const auto is_mark = [delimiter](char byte) {
    return static_cast<std::uint8_t>((byte == delimiter ? 1 : 0) | (byte == '\n' ? 1 : 0) | (byte == '\r' ? 1 : 0) |
                                     (byte == '"' ? 1 : 0));
  };
  for (std::size_t first = 0; first < text.size(); first += kMaskBytes) {
    std::array<char, kMaskBytes> tail;
    const char* block = &text[first];
    if (text.size() - first < kMaskBytes) {
      tail.fill('a');
      text.copy(tail.data(), tail.size(), first);
      block = tail.data();
    }
    for (std::uint64_t bits = mask_of(block, is_mark); bits != 0; bits &= bits - 1) {
      const auto at = static_cast<std::size_t>(std::countr_zero(bits));
      *stop = static_cast<std::uint32_t>(mark - marks_.data());
      stop += block[at] != delimiter ? 1 : 0;
      *mark++ = static_cast<std::uint32_t>(first + at + 1);
    }
  }
  marks_.resize(static_cast<std::size_t>(mark - marks_.data()));
  stops_.resize(static_cast<std::size_t>(stop - stops_.data()));
}

std::uint64_t RowSplitter::split(std::string_view text, const RowLayout& layout, std::span<const std::size_t> places,
                                 bool is_end, SourceBatch& batch) {
  find_marks(text, layout.syntax.delimiter);
  const auto ends_row = [&](std::uint32_t stop) { return text[marks_[stop] - 1] != '"'; };
  ColumnFiller filler(places, static_cast<std::size_t>(std::ranges::count_if(stops_, ends_row)), batch);
  RecordSplitter splitter(text, layout.syntax, unquoted_);
  const std::size_t width = layout.usual_cells;
  const std::size_t named = layout.names.size();
  // Files that were joined end to end repeat their header.
  const std::string_view first_name = layout.header.size() < 2 ? "\"" : std::string_view(layout.header[0]);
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
        own[width] - own[0] <= kLongestRecord && cell_at(0) != first_name) {
      filler.add(line++, cell_at);
      stop += text.substr(own[width] - 1, 2) == "\r\n" ? 2 : 1;
      start = stop[-1];
      continue;
    }
    splitter.skip_to(own[0], line);
    const bool has_record = splitter.next(cells);
    line = splitter.lines();
    while (stop < stops_.end() && marks_[*stop] <= splitter.position()) start = *stop++;
    if (!has_record || (layout.header.size() > 1 && std::ranges::equal(cells, layout.header))) continue;
    layout.check(cells, splitter);
    filler.add(splitter.line(), [&](std::size_t place) { return place < cells.size() ? cells[place] : ""; });
    if (!std::ranges::all_of(cells, &std::string_view::empty)) filled_rows = filler.rows;
  }
  if (is_end) filler.rows = filled_rows;
  return line;
}

}  // namespace sparsefit
