#pragma once

#include <optional>
#include <vector>

#include "runtime/buffer.hpp"

namespace sparsefit {

/// Weighted sums over some rows.
struct Experience {
  double exposure = 0, actual = 0, expected = 0;

  /// Of one row under a log link, whose exposure is e^offset. Its weight has that to the given power as a factor, which
  /// belongs to the loss and is taken out.
  static Experience of_count(double margin, double offset, double label, double weight, double exposure_power);
  void add(const Experience& other) {
    *this = {exposure + other.exposure, actual + other.actual, expected + other.expected};
  }
};

/// The rows of a model with a log link, ordered by what it expects per exposure.
class Lorenz {
 public:
  void add(const Experience& row);
  /// Parts of about equal exposure, from the lowest rate up. Rows with one rate stay together.
  std::vector<Experience> parts(std::size_t most);
  /// Twice the area between the diagonal and the share of the labels by the share of the exposure. Empty if all labels
  /// are 0.
  std::optional<double> gini();

 private:
  /// Sorts the rows, and joins those with one rate.
  void join_ties();

  Buffer<Experience> rows_;
  Experience total_;
};

}  // namespace sparsefit
