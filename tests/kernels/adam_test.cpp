#include <cmath>
#include <map>
#include <numeric>

#include "base/random.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr double kDecay = 0.002;

/// Lazy Adam as the textbook has it, with a map for the batch's gradient.
struct ReferenceAdam {
  explicit ReferenceAdam(const TrainingRows& training)
      : rows(training), weights(rows.parameter_count()), first(weights.size()), second(weights.size()) {}

  void step(std::span<const std::uint64_t> batch, double gain, double step_size) {
    const std::size_t outputs = rows.outputs;
    Exact derivative;
    exact_loss(rows, exact_forward(rows, {weights.begin(), weights.end()}, Product::margins), derivative);
    std::map<std::size_t, long double> gradient;
    for (const std::uint64_t row : batch) {
      for (std::size_t k = 0; k < outputs; ++k) {
        gradient[rows.matrix.columns * outputs + k] += derivative[row * outputs + k];
        rows.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
          gradient[column * outputs + k] +=
              value * derivative[row * outputs + k] + kDecay * weights[column * outputs + k];
        });
      }
    }
    for (const auto& [i, sum] : gradient) {
      first[i] = 0.9L * first[i] + 0.1L * gain * sum;
      second[i] = 0.99L * second[i] + 0.01L * gain * sum * gain * sum;
      weights[i] -= step_size * first[i] / (std::sqrt(second[i]) + 1e-4L);
    }
  }

  const TrainingRows& rows;
  Exact weights, first, second;
};

/// Runs two shuffled epochs against the reference, and returns every gradient and the last weights.
Numbers follow_reference(const Shape& shape, std::size_t batch_size, BackwardStrategy strategy) {
  const Fixture fixture(shape);
  const std::size_t count = fixture.rows.parameter_count();
  Vector weights = fixture.upload(Numbers(count));
  Vector moments = fixture.upload(Numbers(2 * count));
  const Vector decay = fixture.upload(Numbers(shape.columns, kDecay));
  const auto engine = fixture.backend->adam({0.9, 0.99, 1e-4, true, batch_size, strategy, decay, {}, weights, moments});
  ReferenceAdam reference(fixture.rows);
  std::vector<std::uint64_t> order(shape.rows);
  std::iota(order.begin(), order.end(), 0);
  Numbers trace;
  for (unsigned epoch = 0; epoch < 2; ++epoch) {
    auto random = random_stream(0, epoch);
    shuffle(std::span(order), random);
    engine->begin_epoch(order);
    for (std::size_t first = 0; first < order.size(); first += batch_size) {
      const std::size_t size = std::min(batch_size, order.size() - first);
      engine->run(std::array{AdamStep{first, size, 3, 0.05}});
      reference.step(std::span(order).subspan(first, size), 3, 0.05);
      REQUIRE(worst_error(fixture.download(weights), reference.weights) < 1e-12);
      const RowSparseGradient gradient = engine->gradient();
      REQUIRE(std::ranges::adjacent_find(gradient.columns, std::greater_equal<>()) == gradient.columns.end());
      trace.insert(trace.end(), gradient.columns.begin(), gradient.columns.end());
      trace.insert(trace.end(), gradient.sums.begin(), gradient.sums.end());
    }
  }
  std::ranges::copy(fixture.download(weights), std::back_inserter(trace));
  return trace;
}

void check_strategies(const Shape& shape, std::size_t batch_size) {
  CAPTURE(shape.rows, shape.columns, shape.type, shape.classes, batch_size);
  const Numbers scanned = follow_reference(shape, batch_size, BackwardStrategy::scan);
  CHECK((scanned == follow_reference(shape, batch_size, BackwardStrategy::sort)));
  CHECK((scanned == follow_reference(shape, batch_size, BackwardStrategy::automatic)));
}

}  // namespace

TEST_CASE("Adam follows the reference step for step, and scan and sort give the same bits") {
  check_strategies({23, 65, 4, ValueType::ones, 2}, 10);
  check_strategies({23, 64, 4, ValueType::floats, 0}, 12);
  check_strategies({23, 9, 3, ValueType::doubles, 5}, 23);
  check_strategies({7, 1, 1}, 1);  // includes a batch with no entries
}

TEST_CASE("Adam takes many steps in one call as it takes them singly") {
  const Fixture fixture({150, 40, 4, ValueType::doubles, GENERATE(2U, 5U)});
  const BackwardStrategy strategy = GENERATE(BackwardStrategy::scan, BackwardStrategy::sort);
  std::vector<std::uint64_t> order(150);
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<AdamStep> steps;
  steps.reserve(75);
  for (std::size_t first = 0; first < 150; first += 2) steps.push_back({first, 2, 3, 0.05});
  Vector weights = fixture.upload(Numbers(fixture.rows.parameter_count()));
  Vector moments = fixture.upload(Numbers(2 * weights.size()));
  const Vector decay = fixture.upload(Numbers(40, kDecay));
  const auto engine = fixture.backend->adam({0.9, 0.99, 1e-4, true, 2, strategy, decay, {}, weights, moments});
  engine->begin_epoch(order);
  engine->run(steps);
  ReferenceAdam reference(fixture.rows);
  for (const AdamStep& step : steps) reference.step(std::span(order).subspan(step.first, step.count), 3, 0.05);
  CHECK(worst_error(fixture.download(weights), reference.weights) < 1e-11);
}

TEST_CASE("Adam handles a feature that every row of a large batch holds") {
  check_strategies({700, 4097, 14}, 699);  // also more entries than CUB sorts in one block
}

TEST_CASE("Adam follows the reference across the sizes at which the kernels change") {
  if (!device_is_fast()) return;
  for (const std::size_t columns : {2048U, 2049U, 40'000U}) check_strategies({300, columns, 20}, 64);
  check_strategies({12'000, 100'000, 40, ValueType::ones}, 7000);
}

}  // namespace sparsefit::test
