#include "support/fixtures.hpp"

#include <cmath>
#include <set>

#include "fit/plan/method_choice.hpp"
#include "io/rows/column_numbering.hpp"

namespace sparsefit::test {
namespace {

FitOptions with_loss(FitOptions options, const Shape& shape) {
  if (shape.classes == 0 && traits_of(options.loss).is_classifier()) options.loss = Squared();
  return options;
}

struct Arrays : ColumnNumbering {
  SparseMatrix matrix;
  Buffer<double> labels, weights;
};

void label_rows(const Shape& shape, unsigned seed, Arrays& storage, Dataset& data) {
  const Numbers truth = random_numbers(shape.columns, seed + 1);
  const Numbers noise = random_numbers(shape.rows, seed + 2);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    double score = noise[row];
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { score += truth[column] * value; });
    const double bin = std::floor(sigmoid(score) * 0.999 * static_cast<double>(shape.classes));
    const double label = row < shape.classes ? static_cast<double>(row) : bin;  // so that every class occurs
    storage.labels.push_back(shape.classes > 0 ? label : (shape.has_positive_labels ? std::exp(score) : score));
    storage.weights.push_back(row % 7 == 6 && row >= shape.classes ? 0 : 1 + static_cast<double>(row % 3));
  }
  data.labels = storage.labels;
  data.weights = storage.weights;
  for (std::size_t k = 0; k < shape.classes; ++k) {
    data.label_set.distinct.push_back({static_cast<double>(k), std::to_string(k), "test:1"});
  }
}

std::set<std::uint32_t> skewed_columns(const Shape& shape, std::size_t row, std::mt19937_64& random) {
  std::set<std::uint32_t> columns;
  for (std::size_t draws = row % 11 == 5 ? 0 : 1 + random() % (2 * shape.row_length); draws > 0; --draws) {
    const double skewed =
        std::pow(static_cast<double>(shape.columns + 1), std::uniform_real_distribution<double>()(random)) - 1;
    columns.insert(columns.empty() ? 0 : static_cast<std::uint32_t>(skewed));
  }
  return columns;
}

std::set<std::uint32_t> one_hot_columns(const Shape& shape, std::mt19937_64& random) {
  std::set<std::uint32_t> columns;
  const std::uint64_t draw = random();
  std::uint32_t first = 0;
  for (const std::uint32_t size : shape.levels)
    columns.insert(std::exchange(first, first + size) + static_cast<std::uint32_t>(draw % size));
  return columns;
}

}  // namespace

Numbers random_numbers(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  Numbers numbers(count);
  for (double& number : numbers) number = std::uniform_real_distribution<double>(-1, 1)(random);
  return numbers;
}

Dataset random_dataset(const Shape& shape, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> unit;
  const auto storage = std::make_shared<Arrays>();
  SparseMatrix* matrix = &storage->matrix;
  matrix->columns = shape.columns;
  matrix->type = shape.type;
  Dataset data;
  for (std::uint32_t column = 0; column < shape.columns; ++column) {
    storage->ids.push_back(column);
    storage->counts.push_back(0);
    storage->columns_by_id.push_back(column);
  }
  data.features = {storage->ids, storage->counts, storage->columns_by_id};
  for (std::size_t row = 0; row < shape.rows; ++row) {
    const auto columns = shape.levels.empty() ? skewed_columns(shape, row, random) : one_hot_columns(shape, random);
    for (const std::uint32_t column : columns) {
      ++storage->counts[column];
      matrix->indices.push_back(column);
      matrix->doubles.push_back(3 * unit(random) - 1);
      matrix->floats.push_back(static_cast<float>(3 * unit(random) - 1));
    }
    matrix->offsets.push_back(matrix->indices.size());
  }
  data.matrix = matrix->view();
  for (std::size_t row = 0; row < shape.rows; ++row)
    data.matrix.for_each_in_row(
        row, [&](std::uint32_t, double value) { data.range.include({value, value, std::fabs(value)}); });
  data.total_rows = shape.rows;
  data.total_nonzeros = data.matrix.nonzeros();
  data.storage = storage;
  label_rows(shape, seed, *storage, data);
  return data;
}

Plan plan_for(const Problem& problem, const FitOptions& options, SolverId solver, Device device) {
  const Methods methods = choose_methods(problem, problem.penalty(options));
  return {.solvers = {solver}, .device = device, .methods = device == Device::cuda ? on_gpu(methods) : methods};
}

Fixture::Fixture(const Shape& shape, FitOptions chosen, bool compensated)
    : options(with_loss(std::move(chosen), shape)),
      data(random_dataset(shape)),
      problem({}, data, options),
      rows(problem.rows()) {
  rows.compensated_products = compensated;
  backend = make_backend(rows);
}

Vector Fixture::upload(const Numbers& values) const { return backend->adopt(Buffer<double>(std::span(values))); }

Numbers Fixture::download(ConstSpan values) const {
  Buffer<double> staging;
  const auto on_host = backend->on_host(values, staging);
  return {on_host.begin(), on_host.end()};
}

double worst_error(const Numbers& actual, const Exact& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  long double worst = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i])) return INFINITY;
    worst = std::max(worst, std::fabs(actual[i] - expected[i]) / (1 + std::fabs(expected[i])));
  }
  return static_cast<double>(worst);
}

Exact exact_forward(const TrainingRows& rows, const Numbers& weights, Product product) {
  const std::size_t outputs = rows.outputs;
  Exact margins(rows.margin_count());
  for (std::size_t i = 0; i < margins.size(); ++i) {
    margins[i] = weights[rows.matrix.columns * outputs + i % outputs];
    if (product == Product::margins && rows.traits().is_quadratic) margins[i] -= rows.targets[i];
    rows.matrix.for_each_in_row(i / outputs, [&](std::uint32_t column, long double value) {
      margins[i] += value * weights[column * outputs + i % outputs];
    });
  }
  return margins;
}

Exact exact_backward(const TrainingRows& rows, const Numbers& row_values) {
  const std::size_t outputs = rows.outputs;
  Exact gradient(rows.parameter_count());
  for (std::size_t i = 0; i < row_values.size(); ++i) {
    gradient[rows.matrix.columns * outputs + i % outputs] += row_values[i];
    rows.matrix.for_each_in_row(i / outputs, [&](std::uint32_t column, long double value) {
      gradient[column * outputs + i % outputs] += value * row_values[i];
    });
  }
  return gradient;
}

long double exact_loss(const TrainingRows& rows, const Exact& margins, Exact& derivative) {
  derivative.resize(margins.size());
  long double total = 0;
  for (std::size_t row = 0; row < rows.matrix.rows; ++row) {
    const long double weight = rows.weights[row];
    const double target = rows.targets[row];
    const long double* z = &margins[row * rows.outputs];
    if (rows.traits().is_quadratic) {
      total += weight * z[0] * z[0] / 2;
      derivative[row] = weight * z[0];
    } else if (rows.outputs == 1) {
      total += weight * std::log1p(std::exp(-target * z[0]));
      derivative[row] = -weight * target / (1 + std::exp(target * z[0]));
    } else {
      long double sum = 0;
      for (std::size_t k = 0; k < rows.outputs; ++k) sum += std::exp(z[k]);
      total += weight * (std::log(sum) - z[static_cast<std::size_t>(target)]);
      for (std::size_t k = 0; k < rows.outputs; ++k) {
        derivative[row * rows.outputs + k] =
            weight * (std::exp(z[k]) / sum - (static_cast<double>(k) == target ? 1 : 0));
      }
    }
  }
  return total;
}

}  // namespace sparsefit::test
