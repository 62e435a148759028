#pragma once

#include <bit>
#include <optional>

#include "data/dataset.hpp"

namespace sparsefit {

/// How a feature is penalised: by factor · |weight · unit|, where the unit is 1 or the feature's spread in the fold.
struct FeaturePenalty {
  double factor = 1;
  bool is_standardized = false;
};

/// Stands for one or more features that are equal and have the same penalty. Its weight is the sum of theirs, which
/// they share equally. So its L1 penalty is that of one of them, and its L2 penalty that divided by their number.
struct FloatColumn {
  const float* values = nullptr;        ///< (x − centre) / scale, at most 1 in size
  const std::uint32_t* rows = nullptr;  ///< null if there is a value for every row
  std::uint32_t count = 0;
  std::uint32_t copies = 1;
  float factor = 1;
  float unit = 0;  ///< 1 / scale; 0 if it is standardized
};

/// The matrix by columns and in floats.
struct FloatColumns {
  static constexpr std::uint32_t kNoColumn = UINT32_MAX;
  struct Feature {
    double centre = 0;
    float scale = 0;
    std::uint32_t column = kNoColumn;  ///< none for a feature that equals its centre in every row
  };

  std::vector<FloatColumn> columns;
  Buffer<Feature> features;
  Buffer<float> values;
  Buffer<std::uint32_t> rows;
};

/// A column's hash is the sum of its entries'.
inline std::uint64_t hash_of_entry(std::uint64_t row, float value) {
  std::uint64_t mixed = row << 32 | std::bit_cast<std::uint32_t>(value);
  for (int round = 0; round < 2; ++round) {
    mixed *= 0x9E3779B97F4A7C15U;
    mixed ^= mixed >> 32;
  }
  return mixed;
}

/// In a table of columns whose size is a power of 2, the slot of the one that matches, or else a free one.
template <class Matches>
std::uint32_t& slot_for(Buffer<std::uint32_t>& table, std::uint64_t hash, const Matches& matches) {
  for (;; ++hash) {
    std::uint32_t& column = table[hash & (table.size() - 1)];
    if (column == FloatColumns::kNoColumn || matches(column)) return column;
  }
}

/// Well-filled columns are centred if there is an intercept. Empty if the values are beyond the range of floats.
std::optional<FloatColumns> make_float_columns(const Dataset& data, bool intercept,
                                               std::span<const FeaturePenalty> penalties);

}  // namespace sparsefit
