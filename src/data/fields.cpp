#include "data/fields.hpp"

#include <bit>
#include <cstring>

namespace sparsefit {
namespace {

/// One per bit of a word.
constexpr std::size_t kMostColours = 64;

bool is_nearly_full(std::uint64_t entries, std::size_t rows) { return 100 * entries > 99 * std::uint64_t{rows}; }

/// Gives each column in turn the first colour that none of its rows has yet. Ranks guess the colours of many columns at
/// once, and keep those before the first that clashes with an earlier guess, which gives the same colours.
class GreedyColouring {
 public:
  GreedyColouring(const SparseView& columns, Cluster& cluster)
      : columns_(columns), cluster_(cluster), taken_(Buffer<std::uint64_t>::zeros(columns.columns)) {}

  /// Colours the first few of these columns, and returns each one's colour as a bit; 0 where none was left.
  std::span<const std::uint64_t> colour_next(std::span<const std::uint32_t> order) {
    constexpr std::size_t kLongestGuess = 4096;
    bits_.assign(std::min(stride_, order.size()), 0);
    for (std::size_t at = 0; at < bits_.size(); ++at) bits_[at] = met_by(order[at]);
    if (cluster_.size() > 1) unite_bits();
    for (std::uint64_t& bits : bits_) bits = ~bits & (bits + 1);
    std::size_t kept = 0;
    for (; kept < bits_.size() && (kept == 0 || (met_by(order[kept]) & bits_[kept]) == 0); ++kept)
      flip(order[kept], bits_[kept]);
    if (cluster_.size() == 1) return bits_;
    const auto agreed = static_cast<std::size_t>(-cluster_.largest(-static_cast<double>(kept)));
    for (std::size_t at = agreed; at < kept; ++at) flip(order[at], bits_[at]);
    stride_ = std::min(2 * agreed, kLongestGuess);
    return std::span(bits_).first(agreed);
  }

 private:
  [[nodiscard]] std::span<const std::uint32_t> rows_of(std::uint32_t column) const {
    return {columns_.indices + columns_.offsets[column], columns_.indices + columns_.offsets[column + 1]};
  }
  [[nodiscard]] std::uint64_t met_by(std::uint32_t column) const {
    std::uint64_t met = 0;
    for (const std::uint32_t row : rows_of(column)) met |= taken_[row];
    return met;
  }
  void flip(std::uint32_t column, std::uint64_t bit) {
    for (const std::uint32_t row : rows_of(column)) taken_[row] ^= bit;
  }
  void unite_bits() {
    const std::string_view own(reinterpret_cast<const char*>(bits_.data()), std::span(bits_).size_bytes());
    std::vector<std::uint64_t> theirs(bits_.size());
    for (const std::string& part : cluster_.gather(own)) {
      std::memcpy(theirs.data(), part.data(), part.size());
      std::ranges::transform(bits_, theirs, bits_.begin(), std::bit_or<>());
    }
  }

  SparseView columns_;
  Cluster& cluster_;
  Buffer<std::uint64_t> taken_;  ///< per row, a bit per colour
  std::vector<std::uint64_t> bits_;
  std::size_t stride_ = 1;
};

/// Gives up at colour `most`.
std::vector<Field> colour_greedily(GreedyColouring colouring, std::span<const std::uint32_t> order,
                                   std::span<const double> entries, std::size_t most) {
  std::vector<Field> colours;
  for (std::size_t next = 0; next < order.size();) {
    for (const std::uint64_t bit : colouring.colour_next(order.subspan(next))) {
      const std::uint32_t column = order[next++];
      const auto colour = static_cast<std::size_t>(std::countr_zero(bit));
      if (colour >= most && most < kMostColours) return {};
      if (colour == kMostColours) continue;
      if (colour == colours.size()) colours.emplace_back();
      colours[colour].columns.push_back(column);
      colours[colour].entries += static_cast<std::uint64_t>(entries[column]);
    }
  }
  return colours;
}

std::uint64_t total_of(std::uint64_t own, Cluster& cluster) {
  return static_cast<std::uint64_t>(cluster.total(static_cast<double>(own)));
}

}  // namespace

bool may_have_fields(const SparseView& matrix, const FeatureSet& features, Cluster& cluster) {
  std::uint64_t longest = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row)
    longest = std::max(longest, matrix.offsets[row + 1] - matrix.offsets[row]);
  longest = static_cast<std::uint64_t>(cluster.largest(static_cast<double>(longest)));
  const std::uint64_t rows = total_of(matrix.rows, cluster);
  if (cluster.any(matrix.rows > UINT32_MAX) || 3 * longest * rows > 4 * total_of(matrix.nonzeros(), cluster))
    return false;
  const auto full = static_cast<std::uint64_t>(
      std::ranges::count_if(features.counts, [&](std::uint64_t count) { return is_nearly_full(count, rows); }));
  return longest > full && longest <= full + kMostColours;
}

std::vector<Field> find_fields(const SparseView& columns, const FeatureSet& features, Cluster& cluster) {
  std::vector<double> entries(columns.rows);
  for (std::size_t j = 0; j < columns.rows; ++j)
    entries[j] = static_cast<double>(columns.offsets[j + 1] - columns.offsets[j]);
  cluster.sum(entries);
  const std::uint64_t rows = total_of(columns.columns, cluster);
  const auto is_full = [&](std::uint32_t column) {
    return is_nearly_full(static_cast<std::uint64_t>(entries[column]), rows);
  };
  std::vector<Field> fields;
  std::uint64_t other_entries = total_of(columns.nonzeros(), cluster);
  for (std::uint32_t column = 0; column < columns.rows; ++column) {
    if (!is_full(column)) continue;
    fields.push_back({{column}, static_cast<std::uint64_t>(entries[column])});
    other_entries -= fields.back().entries;
  }
  std::vector<std::uint32_t> order(features.columns_by_id.begin(), features.columns_by_id.end());
  std::erase_if(order, is_full);
  // Encoders number the levels field by field, and then that order needs about one colour per entry of a row. Hashed
  // ids need more; there the common levels go first, since they meet every other field.
  const std::size_t enough = std::min<std::size_t>(other_entries / rows * 9 / 8 + 1, kMostColours - 1);
  std::vector<Field> colours = colour_greedily({columns, cluster}, order, entries, enough);
  if (colours.empty()) {
    std::ranges::stable_sort(order, std::greater<>(), [&](std::uint32_t column) { return entries[column]; });
    colours = colour_greedily({columns, cluster}, order, entries, kMostColours);
  }
  for (Field& colour : colours) {
    if (2 * colour.entries >= rows) fields.push_back(std::move(colour));
  }
  std::ranges::stable_sort(fields, {}, [](const Field& field) { return field.columns.size(); });
  return fields;
}

}  // namespace sparsefit
