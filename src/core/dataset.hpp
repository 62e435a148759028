#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "core/sparse_matrix.hpp"

namespace sparsefit {

constexpr std::size_t kMostClasses = 65536;
constexpr std::size_t kMostFeatures = 4'000'000'000;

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
};

/// Columns are numbered by falling frequency, then by id, so that hot weights share cache lines.
struct FeatureSet {
  Buffer<std::uint64_t> ids;            ///< per column, as the data wrote it
  Buffer<std::uint64_t> counts;         ///< per column, the rows that hold it
  Buffer<std::uint32_t> columns_by_id;  ///< the columns in ascending order of id
};

struct ValueRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double least_magnitude = std::numeric_limits<double>::infinity();

  void include(const ValueRange& other) {
    lowest = smaller(lowest, other.lowest);
    highest = larger(highest, other.highest);
    least_magnitude = smaller(least_magnitude, other.least_magnitude);
  }
};

struct Dataset {
  std::string name;  ///< for messages
  SparseView matrix;
  std::shared_ptr<const void> storage;  ///< keeps the matrix alive
  FeatureSet features;
  ValueRange range;  ///< of the non-zeros
  Buffer<double> labels;
  LabelSet label_set;
  Buffer<double> weights;  ///< empty when all are 1

  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

}  // namespace sparsefit
