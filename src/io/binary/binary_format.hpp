#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "data/dataset.hpp"

// The binary data file. docs/formats.md gives the layout in words.
namespace sparsefit::binary {

constexpr std::string_view kMagic = "\x89SFDATA\n";
/// A file is written in the lowest version that can describe it.
constexpr std::uint64_t kVersion = 3;
/// The last eight bytes are the sum of the checksums of all blocks before them, each seeded with its number.
constexpr std::size_t kBlockBytes = std::size_t{1} << 18;
constexpr std::size_t kAlignment = 64;

enum Flag : std::uint8_t {
  kWeighted = 1,
  kWordLabels = 2,
  kTooManyLabels = 4,
  kLabelLists = 8,
  kHasOffsets = 16,
  kGrouped = 32
};

struct Header {
  std::array<char, 8> magic;
  std::uint64_t version, rows, columns, nonzeros, value_type, flags, spelling_bytes;
  ValueRange range;
  std::uint64_t listed_labels;   ///< with kLabelLists; version 1 has padding here
  std::uint64_t encoding_bytes;  ///< likewise
};

enum Section : std::uint8_t {
  kOffsets,
  kIndices,
  kValues,
  kLabels,
  kWeights,
  kIds,
  kCounts,
  kColumnsById,
  kSpellings,
  kLabelStarts,
  kRowOffsets,
  kGroups,
  kEncoding,
  kTrailer
};

/// Where each section starts and how long it is.
struct Layout {
  explicit Layout(const Header& header)
      : bytes{8 * (header.rows + 1),
              4 * header.nonzeros,
              header.nonzeros * bytes_per_value(static_cast<ValueType>(header.value_type)),
              8 * ((header.flags & kLabelLists) != 0 ? header.listed_labels : header.rows),
              (header.flags & kWeighted) != 0 ? 8 * header.rows : 0,
              8 * header.columns,
              8 * header.columns,
              4 * header.columns,
              header.spelling_bytes,
              (header.flags & kLabelLists) != 0 ? 8 * (header.rows + 1) : 0,
              (header.flags & kHasOffsets) != 0 ? 8 * header.rows : 0,
              (header.flags & kGrouped) != 0 ? 8 * header.rows : 0,
              header.encoding_bytes,
              8} {
    for (std::size_t section = 0; section <= kTrailer; ++section) {
      start[section] = divide_up(size, kAlignment) * kAlignment;
      size = start[section] + bytes[section];
    }
  }

  std::array<std::uint64_t, kTrailer + 1> bytes, start{};
  std::uint64_t size = sizeof(Header);
};

}  // namespace sparsefit::binary
