#include "analysis/lanes/float_columns.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The squares of scales up to this, and down to its inverse, are still floats.
constexpr double kLargestFloatScale = 1e15;
/// A smaller share of a column's scale is raised to this, so that its square does not vanish.
constexpr float kLeastFloatShare = 1e-15F;
constexpr std::size_t kCentreSamples = 9;
constexpr std::size_t kColumnsPerPiece = 512;
constexpr std::size_t kMostScatterParts = 8;

bool is_well_filled(const Dataset& data, std::size_t feature) {
  return 2 * data.features.counts[feature] >= data.matrix.rows;
}

/// A median of a few rows is not drawn away by a wild value, and leaves exact zeros where the column is constant.
void find_centres(const Dataset& data, std::span<FloatColumns::Feature> features) {
  std::size_t end = features.size();
  while (end > 0 && !is_well_filled(data, end - 1)) --end;
  std::vector<std::array<double, kCentreSamples>> samples(end);
  for (std::size_t at = 0; at < kCentreSamples; ++at) {
    data.matrix.for_each_in_row((2 * at + 1) * data.matrix.rows / (2 * kCentreSamples), [&](auto j, double value) {
      if (j < end && is_well_filled(data, j)) samples[j][at] = value;
    });
  }
  parallel_elements(end, [&](std::size_t j) {
    std::ranges::sort(samples[j]);
    features[j].centre = samples[j][kCentreSamples / 2];
  });
}

/// One column per feature. Each part of the rows writes its own stretch of every column.
void transpose_to_floats(const Dataset& data, FloatColumns& out) {
  const std::size_t rows = data.matrix.rows;
  const std::size_t features = data.matrix.columns;
  const std::size_t entries = data.matrix.nonzeros();
  const std::size_t parts = std::clamp<std::size_t>(entries / (2 * features + 1), 1, kMostScatterParts);
  const auto for_each_entry = [&](const auto& visit) {
    parallel_tasks(parts, entries, [&](std::size_t part) {
      for (std::size_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row)
        data.matrix.for_each_in_row(row,
                                    [&](std::size_t j, double value) { visit(part * features + j, row, j, value); });
    });
  };
  auto cursors = Buffer<std::uint32_t>::zeros(parts * features);
  if (std::ranges::any_of(data.features.counts, [&](std::uint64_t count) { return 2 * count < rows; }))
    for_each_entry([&](std::size_t cursor, auto...) { ++cursors[cursor]; });

  std::vector<std::size_t> starts(features);
  std::size_t size = 0;
  const auto lay_out = [&](bool is_full) {
    for (std::size_t j = 0; j < features; ++j) {
      if (is_well_filled(data, j) != is_full) continue;
      std::uint32_t& count = out.columns[j].count;
      for (std::size_t at = j; at < cursors.size(); at += features) count += std::exchange(cursors[at], count);
      if (is_full) count = static_cast<std::uint32_t>(rows);
      starts[j] = std::exchange(size, size + count);
    }
  };
  lay_out(false);
  out.rows.resize(size);
  lay_out(true);
  out.values.resize(size);
  parallel_pieces(features, kColumnsPerPiece, size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t j = begin; j < end; ++j) {
      out.columns[j].values = out.values.data() + starts[j];
      if (!is_well_filled(data, j)) out.columns[j].rows = out.rows.data() + starts[j];
      if (is_well_filled(data, j) && data.features.counts[j] < rows)
        std::fill_n(&out.values[starts[j]], rows, static_cast<float>(-out.features[j].centre));
    }
  });
  for_each_entry([&](std::size_t cursor, std::size_t row, std::size_t j, double value) {
    const bool is_full = starts[j] >= out.rows.size();
    const std::size_t place = starts[j] + (is_full ? row : cursors[cursor]++);
    out.values[place] = static_cast<float>(value - out.features[j].centre);
    if (!is_full) out.rows[place] = static_cast<std::uint32_t>(row);
  });
}

/// Divides the values by the largest size among them, and returns that.
float normalise(std::span<float> values) {
  std::uint32_t largest = 0;  // floats above zero are in the order of their bits
  for (const float value : values) largest = std::max(largest, std::bit_cast<std::uint32_t>(std::fabs(value)));
  const auto scale = std::bit_cast<float>(largest);
  for (float& value : values)
    value = value == 0 ? 0 : std::copysign(std::max(std::fabs(value) / scale, kLeastFloatShare), value);
  return scale;
}

std::uint64_t hash_of(const FloatColumn& column) {
  std::uint64_t hash = hash_of_entry(UINT32_MAX, column.unit);
  for (std::uint32_t at = 0; at < column.count; ++at)
    hash += hash_of_entry(column.rows != nullptr ? column.rows[at] : at, column.values[at]);
  return hash;
}

bool are_twins(const FloatColumn& a, const FloatColumn& b) {
  return a.count == b.count && a.factor == b.factor && a.unit == b.unit &&
         std::equal(a.values, a.values + a.count, b.values) &&
         (a.rows == nullptr || b.rows == nullptr ? a.rows == b.rows : std::equal(a.rows, a.rows + a.count, b.rows));
}

/// Keeps the first of each set of equal columns, and drops those of zeros.
void merge_twins(std::span<const std::uint64_t> hashes, FloatColumns& out) {
  Buffer<std::uint32_t> table(std::bit_ceil(2 * hashes.size() + 1), FloatColumns::kNoColumn);
  std::uint32_t kept = 0;
  for (std::size_t j = 0; j < hashes.size(); ++j) {
    if (out.features[j].scale == 0) continue;
    std::uint32_t& twin =
        slot_for(table, hashes[j], [&](auto other) { return are_twins(out.columns[other], out.columns[j]); });
    if (twin == FloatColumns::kNoColumn) {
      out.columns[twin = kept++] = out.columns[j];
    } else {
      ++out.columns[twin].copies;
    }
    out.features[j].column = twin;
  }
  out.columns.resize(kept);
}

}  // namespace

std::optional<FloatColumns> make_float_columns(const Dataset& data, bool intercept,
                                               std::span<const FeaturePenalty> penalties) {
  if (larger(data.range.highest, -data.range.lowest) > kLargestFloatScale) return std::nullopt;
  const std::size_t features = data.matrix.columns;
  FloatColumns out{std::vector<FloatColumn>(features), {features, {}}, {}, {}};
  if (intercept) find_centres(data, out.features);
  transpose_to_floats(data, out);
  Buffer<std::uint64_t> hashes(features);
  const std::size_t piece = std::min(kColumnsPerPiece, divide_up(features + 1, kMostScatterParts));
  parallel_pieces(features, piece, out.values.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t j = begin; j < end; ++j) {
      FloatColumn& column = out.columns[j];
      const float scale = normalise({out.values.data() + (column.values - out.values.data()), column.count});
      out.features[j].scale = scale;
      column.factor = static_cast<float>(penalties[j].factor);
      column.unit = penalties[j].is_standardized ? 0 : 1 / scale;
      hashes[j] = hash_of(column);
    }
  });
  const bool may_underflow = data.range.least_magnitude < 1 / kLargestFloatScale;
  const auto is_lost = [&](const auto& own) {
    return own.scale < 1 / kLargestFloatScale && (own.scale > 0 || may_underflow);
  };
  if (std::ranges::any_of(out.features, is_lost)) return std::nullopt;
  merge_twins(hashes, out);
  return out;
}

}  // namespace sparsefit
