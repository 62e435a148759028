#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "design/design.hpp"
#include "linalg/value_survey.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

constexpr std::size_t kMostClasses = 65536;
constexpr std::size_t kMostFeatures = 4'000'000'000;
constexpr const char* kTooManyFeatures = "more than 4 billion distinct features. Hash them into fewer.";
/// Every JSON reader keeps whole numbers up to here, so a larger feature id is written as a string.
constexpr std::uint64_t kLargestExactInteger = std::uint64_t{1} << 53;
/// About what a one-output fit keeps per row besides the matrix.
constexpr std::size_t kWorkingBytesPerRow = 96;

/// The group of a row that belongs with no other.
constexpr std::uint64_t kNoGroup = std::uint64_t{1} << 63;

/// One distinct label. Words get the codes 0, 1, ... as their `value`.
struct Label {
  double value = 0;
  std::string spelling;  ///< as it first appeared
  std::string place;     ///< file:line of that appearance
};

struct LabelSet {
  bool words = false;
  bool too_many = false;        ///< a regression target, or over kMostClasses numbers, so `distinct` is empty
  std::vector<Label> distinct;  ///< ascending; byte order for words
  /// The first two spellings, such as 011 and 11, that may be different codes but became one label.
  std::optional<std::pair<Label, Label>> merged = {};
  /// Where the first negative label and the first zero are, if that is known. Some losses refuse them.
  std::string negative_place = {};
  std::string zero_place = {};
  /// The classes are 0 and 1, and a row's label is the share of its weight that has the class 1; see Logistic.
  bool are_shares = false;

  /// The place in `distinct` of a row's label.
  [[nodiscard]] std::size_t index_of(double value) const {
    if (distinct.size() == 2) return value == distinct[1].value ? 1 : 0;
    return static_cast<std::size_t>(std::ranges::lower_bound(distinct, value, {}, &Label::value) - distinct.begin());
  }
};

/// The lowest and the highest feature id of some data. `first` exceeds `last` if it has no features.
struct IdRange {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
  void include(const IdRange& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

/// The readers number columns by falling frequency, then by id, so that hot weights share cache lines.
struct FeatureSet {
  std::span<const std::uint64_t> ids;            ///< per column, as the data wrote it
  std::span<const std::uint64_t> counts;         ///< per column, the rows that hold it
  std::span<const std::uint32_t> columns_by_id;  ///< the columns in ascending order of id

  [[nodiscard]] std::optional<std::uint32_t> column_of(std::uint64_t id) const {
    const auto found =
        std::ranges::lower_bound(columns_by_id, id, {}, [&](std::uint32_t column) { return ids[column]; });
    return found != columns_by_id.end() && ids[*found] == id ? std::optional(*found) : std::nullopt;
  }
  [[nodiscard]] IdRange id_range() const {
    return ids.empty() ? IdRange{} : IdRange{ids[columns_by_id.front()], ids[columns_by_id.back()]};
  }
};

struct Dataset {
  std::string name;  ///< for messages
  Design matrix;
  std::shared_ptr<const void> storage;  ///< keeps alive what the views point to
  /// Throws InputError if the views point into a file that has changed since it was opened.
  std::function<void()> check_source = [] {};
  FeatureSet features;
  std::function<std::string(std::uint64_t id)> name_of_feature = {};  ///< for messages; it may give no name
  ValueRange range;                                                   ///< of the non-zeros
  std::span<const double> labels;
  /// For multilabel data, row i has the labels label_starts[i] .. label_starts[i + 1]. Otherwise empty.
  std::span<const std::uint64_t> label_starts;
  LabelSet label_set;
  std::span<const double> weights;        ///< empty when all are 1
  std::span<const double> offsets;        ///< added to the margins; empty when all are 0
  std::span<const std::uint64_t> groups;  ///< equal for rows that a split keeps together; empty if there are none
  std::span<const std::uint64_t>
      left_out;              ///< the places in a table of its rows that are not here, ascending; over all ranks
  bool has_offsets = false;  ///< also on a rank that holds no rows

  // Over all ranks, when the rows above are one rank's share. Features, labels and range always cover all.
  std::uint64_t first_row = 0;
  std::uint64_t total_rows = 0;
  std::uint64_t total_nonzeros = 0;

  /// A column as messages call it: by its name in quotes or, without one, by its id.
  [[nodiscard]] std::string describe(std::size_t column) const;
  [[nodiscard]] bool has_only_ones() const { return range.lowest == 1 && range.highest == 1; }
  [[nodiscard]] bool is_multilabel() const { return !label_starts.empty(); }
  [[nodiscard]] std::span<const double> labels_of(std::size_t row) const {
    return is_multilabel() ? labels.subspan(label_starts[row], label_starts[row + 1] - label_starts[row])
                           : labels.subspan(row, 1);
  }
  [[nodiscard]] double offset(std::size_t row) const { return offsets.empty() ? 0 : offsets[row]; }
  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

}  // namespace sparsefit
