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
                                   std::span<const std::uint64_t> entries, std::size_t most) {
  std::vector<Field> colours;
  for (std::size_t next = 0; next < order.size();) {
    for (const std::uint64_t bit : colouring.colour_next(order.subspan(next))) {
      const std::uint32_t column = order[next++];
      const auto colour = static_cast<std::size_t>(std::countr_zero(bit));
      if (colour >= most && most < kMostColours) return {};
      if (colour == kMostColours) continue;
      if (colour == colours.size()) colours.emplace_back();
      colours[colour].columns.push_back(column);
      colours[colour].entries += entries[column];
    }
  }
  return colours;
}

std::vector<Field> colour_columns(const Design& matrix, std::vector<std::uint32_t> order, const FeatureSet& features,
                                  std::uint64_t rows, Cluster& cluster) {
  std::uint64_t entries = 0;
  for (const std::uint32_t column : order) entries += features.counts[column];
  // Encoders number the levels field by field, and then that order needs about one colour per entry of a row. Hashed
  // ids need more; there the common levels go first, since they meet every other field.
  const std::size_t enough = std::min<std::size_t>(entries / rows * 9 / 8 + 1, kMostColours - 1);
  std::vector<Field> colours = colour_greedily({matrix.transposed(), cluster}, order, features.counts, enough);
  if (!colours.empty()) return colours;
  std::ranges::stable_sort(order, std::greater<>(), [&](std::uint32_t column) { return features.counts[column]; });
  return colour_greedily({matrix.transposed(), cluster}, order, features.counts, kMostColours);
}

std::vector<Field> fields_of_terms(const Design& matrix, const FeatureSet& features, std::uint64_t rows) {
  std::vector<Field> fields;
  for (const TermColumns& term : matrix.terms()) {
    if (!term.is_field) continue;
    Field& field = fields.emplace_back();
    for (const std::uint32_t column : term.columns) {
      if (is_nearly_full(features.counts[column], rows)) continue;
      field.columns.push_back(column);
      field.entries += features.counts[column];
    }
  }
  return fields;
}

std::uint64_t total_of(std::uint64_t own, Cluster& cluster) {
  return static_cast<std::uint64_t>(cluster.total(static_cast<double>(own)));
}

}  // namespace

bool may_have_fields(const Design& matrix, const FeatureSet& features, Cluster& cluster) {
  const std::uint64_t* offsets = matrix.sparse.offsets;
  std::uint64_t longest = 0;
  for (std::size_t row = 0; row < matrix.rows && matrix.has_sparse(); ++row)
    longest = std::max(longest, offsets[row + 1] - offsets[row]);
  longest += matrix.bands.count + matrix.dense.width;
  longest = static_cast<std::uint64_t>(cluster.largest(static_cast<double>(longest)));
  const std::uint64_t rows = total_of(matrix.rows, cluster);
  if (matrix.is_dense() || cluster.any(matrix.rows > UINT32_MAX) ||
      3 * longest * rows > 4 * total_of(matrix.nonzeros(), cluster))
    return false;
  const auto full = static_cast<std::uint64_t>(
      std::ranges::count_if(features.counts, [&](std::uint64_t count) { return is_nearly_full(count, rows); }));
  return longest > full && longest <= full + kMostColours;
}

std::vector<Field> find_fields(const Design& matrix, const FeatureSet& features, Cluster& cluster) {
  const std::uint64_t rows = total_of(matrix.rows, cluster);
  std::vector<Field> fields;
  std::vector<std::uint32_t> others;
  for (const std::uint32_t column : features.columns_by_id) {
    const std::uint64_t entries = features.counts[column];
    is_nearly_full(entries, rows) ? fields.push_back({{column}, entries}) : others.push_back(column);
  }
  for (Field& field : matrix.terms().empty() ? colour_columns(matrix, std::move(others), features, rows, cluster)
                                             : fields_of_terms(matrix, features, rows)) {
    if (2 * field.entries >= rows) fields.push_back(std::move(field));
  }
  std::ranges::stable_sort(fields, {}, [](const Field& field) { return field.columns.size(); });
  return fields;
}

}  // namespace sparsefit
