#pragma once

#include <random>
#include <vector>

#include "fit/plan/plan.hpp"
#include "objective/problem/problem.hpp"
#include "support/device.hpp"

namespace sparsefit::test {

using Numbers = std::vector<double>;
using Exact = std::vector<long double>;

Numbers random_numbers(std::size_t count, unsigned seed);

struct Shape {
  std::size_t rows;
  std::size_t columns;
  std::size_t row_length;  ///< on average; some rows are empty
  ValueType type = ValueType::doubles;
  std::size_t classes = 2;  ///< 0 for regression
  /// If given, the columns are one-hot fields of these sizes. A field nests in those whose sizes divide its own.
  std::vector<std::uint32_t> levels = {};
  bool has_positive_labels = false;
};

/// Skewed columns, of which the first is in nearly every row; labels that depend on the features; uneven weights.
Dataset random_dataset(const Shape& shape, unsigned seed = 1);

/// The plan of one solver, with the methods that the planner chooses for that device.
Plan plan_for(const Problem& problem, const FitOptions& options, SolverId solver, Device device = Device::cpu);

/// A problem on the device under test.
struct Fixture {
  explicit Fixture(const Shape& shape, FitOptions chosen = {}, bool compensated = false);

  [[nodiscard]] Device device() const { return backend->name() == "cpu" ? Device::cpu : Device::cuda; }
  [[nodiscard]] Vector upload(const Numbers& values) const;
  [[nodiscard]] Numbers download(ConstSpan values) const;

  FitOptions options;
  Dataset data;
  Problem problem;
  TrainingRows rows;
  std::shared_ptr<Backend> backend;
};

/// The largest |actual − expected| / (1 + |expected|); infinite for a NaN or a difference in size.
double worst_error(const Numbers& actual, const Exact& expected);

// Naive references in long double.
Exact exact_forward(const TrainingRows& rows, const Numbers& weights, Product product);
Exact exact_backward(const TrainingRows& rows, const Numbers& row_values);
/// Returns the weighted loss and fills its derivative.
long double exact_loss(const TrainingRows& rows, const Exact& margins, Exact& derivative);

}  // namespace sparsefit::test
