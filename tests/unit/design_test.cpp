#include <numeric>

#include "design/gram.hpp"
#include "design/products/products.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

enum class Layout : std::uint8_t { by_row, by_column, table };

/// A matrix of plain numbers, and the same as blocks. Some columns have an offset, which the blocks take out again.
struct Twins {
  Twins(std::size_t row_count, std::size_t width, Layout layout, ValueType type, bool is_shifted) : rows(row_count) {
    constexpr std::size_t kLevels = 7;
    columns = width + (layout == Layout::table ? 3 * kLevels : 0);
    numbers.resize(rows * columns);
    const Numbers random = random_numbers(rows * columns, 3);
    for (std::size_t place = 0; place < width; ++place) shifts.push_back(is_shifted && place % 3 == 0 ? 64 : 0);
    const std::size_t row_step = layout == Layout::by_column ? 1 : width;
    const std::size_t column_step = layout == Layout::by_column ? rows : 1;
    doubles.resize(rows * width);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t j = 0; j < width; ++j) {
        at(row, j) = std::round(random[row * columns + j] * 32) / 32;
        doubles[row * row_step + j * column_step] = at(row, j) + shifts[j];
      }
      if (layout != Layout::table) continue;
      for (const std::size_t level : {row % kLevels, kLevels + row / 3 % kLevels}) {
        levels.push_back(static_cast<std::uint32_t>(width + level));
        at(row, width + level) = 1;
      }
      if (row % 2 == 0) {
        rest.indices.push_back(static_cast<std::uint32_t>(width + 2 * kLevels + row / 5 % kLevels));
        rest.doubles.push_back(at(row, rest.indices.end()[-1]) = random[row]);
      }
      rest.offsets.push_back(rest.indices.size());
    }
    floats.assign(doubles.begin(), doubles.end());
    const void* cells = type == ValueType::floats ? static_cast<const void*>(floats.data()) : doubles.data();
    Blocks blocks(rows, {cells, type, width, row_step, column_step, nullptr, is_shifted ? shifts.data() : nullptr});
    blocks.columns = rest.columns = columns;
    rest.type = ValueType::doubles;
    if (layout == Layout::table)
      std::tie(blocks.bands, blocks.sparse) = std::pair(BandBlock{levels.data(), 2}, rest.view());
    matrix = Design(blocks);
    counts.assign(columns, 1);  // so that a copy in floats leaves the levels sparse
    std::fill_n(counts.begin(), width, rows);
    matrix.allow_copies(INFINITY, counts);
  }

  double& at(std::size_t row, std::size_t column) { return numbers[row * columns + column]; }

  Exact forward(const Numbers& table, std::size_t outputs) {
    Exact out(rows * outputs);
    for (std::size_t i = 0; i < out.size(); ++i) {
      for (std::size_t j = 0; j <= columns; ++j)
        out[i] += (j < columns ? at(i / outputs, j) : 1.0L) * table[j * outputs + i % outputs];
    }
    return out;
  }

  Exact backward(const Exact& values, std::size_t outputs, int power = 1) {
    Exact out(columns * outputs);
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < columns; ++j)
        out[j * outputs + i % outputs] += values[i] * (power == 1 ? 1 : at(i / outputs, j)) * at(i / outputs, j);
    }
    return out;
  }

  std::size_t rows, columns;
  Numbers numbers, doubles, shifts;
  std::vector<float> floats;
  std::vector<std::uint32_t> levels;
  std::vector<std::uint64_t> counts;
  SparseMatrix rest;
  Design matrix;
};

Twins any_twins() {
  using Size = std::pair<std::size_t, std::size_t>;
  const Size size = GENERATE(Size{5, 3}, Size{531, 1}, Size{531, 45}, Size{19, 530});
  return {size.first, size.second, GENERATE(Layout::by_row, Layout::by_column, Layout::table),
          GENERATE(ValueType::floats, ValueType::doubles), GENERATE(false, true)};
}

Numbers cells_of(const Blocks& matrix, bool is_transposed = false) {
  Numbers cells(matrix.rows * matrix.columns);
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      cells[is_transposed ? column * matrix.rows + row : row * matrix.columns + column] += value;
    });
  }
  return cells;
}

}  // namespace

TEST_CASE("blocks give the products of their numbers") {
  Twins twins = any_twins();
  const std::size_t outputs = GENERATE(1U, 7U);
  Products products(twins.matrix, outputs);
  const Numbers table = random_numbers((twins.columns + 1) * outputs, 1);
  const double* bias = &table[twins.columns * outputs];
  const Exact margins = twins.forward(table, outputs);
  Numbers values(margins.size());
  products.forward(table.data(), bias, nullptr, values.data());
  CHECK(worst_error(values, margins) < 1e-13);
  Numbers sums(twins.columns * outputs);
  for (const int power : {1, 2}) {
    products.backward(values.data(), power == 2, sums.data());
    CHECK(worst_error(sums, twins.backward(margins, outputs, power)) < 1e-11);
  }

  const Exact expected = twins.backward(margins, outputs);
  const bool rounds = twins.matrix.float_bargain().saving > 0;
  for (int round = 0; round < 12; ++round) {
    std::copy_n(table.begin(), sums.size(), sums.begin());
    products.there_and_back(sums.data(), bias, [](std::size_t, std::size_t) {}, round > 0, values.data());
    CHECK(worst_error(sums, expected) < (round > 0 && rounds ? 1e-3 : 1e-11));
  }
  CHECK((worst_error(sums, expected) > 1e-11) == rounds);
}

TEST_CASE("every layout holds the same numbers") {
  const Twins twins = any_twins();
  CHECK(cells_of(twins.matrix) == twins.numbers);
  CHECK(cells_of(twins.matrix.as_rows()) == twins.numbers);
  CHECK(cells_of(twins.matrix.transposed(), true) == twins.numbers);
  Arrangement arrangement{{0}, ValueType::floats};
  std::vector<std::uint32_t> band(7);
  std::iota(band.begin(), band.end(), twins.matrix.dense.width);
  if (twins.matrix.bands.count > 0) arrangement.bands.emplace_back(band);
  CHECK(cells_of(arrange(twins.matrix.as_rows(), arrangement).blocks) == twins.numbers);
}

TEST_CASE("a Gram matrix is the same whichever columns count as well filled") {
  Twins twins = any_twins();
  const std::size_t rare_in_three = GENERATE(0U, 1U, 3U);
  std::vector<GramColumn> columns;
  for (std::uint32_t j = 0; j < twins.columns; j += j < 45 ? 1 : 13)
    columns.push_back({j, 1 + 0.1 * j, 0.25 - 0.01 * j, j % 3 < rare_in_three ? 1e-3 : 1});
  columns.push_back({static_cast<std::uint32_t>(twins.columns), 3});
  Numbers weights = random_numbers(twins.rows, 2);
  for (double& weight : weights) weight = larger(weight, 0) / static_cast<double>(twins.rows);

  const auto value = [&](std::size_t row, const GramColumn& column) -> long double {
    return column.scale * ((column.index < twins.columns ? twins.at(row, column.index) : 1) - column.centre);
  };
  Exact expected;
  for (std::size_t a = 0; a < columns.size(); ++a) {
    for (std::size_t b = a; b < columns.size(); ++b) {
      long double& sum = expected.emplace_back();
      for (std::size_t row = 0; row < twins.rows; ++row)
        sum += weights[row] * value(row, columns[a]) * value(row, columns[b]);
    }
  }
  for (const Precision precision : {Precision::floats, Precision::doubles}) {
    const SymmetricMatrix sum = gram(twins.matrix, columns, {weights, precision}).value();
    Numbers found;
    for (std::size_t a = 0; a < sum.size(); ++a) found.insert(found.end(), sum[a] + a, sum[a] + sum.size());
    CHECK(worst_error(found, expected) < (precision == Precision::floats ? 1e-3 : 1e-11));
  }
}

TEST_CASE("a long Gram matrix ends when it is due") {
  const Twins twins(20'000, 400, Layout::by_row, ValueType::floats, false);
  std::vector<GramColumn> columns;
  columns.reserve(twins.columns);
  for (std::uint32_t j = 0; j < twins.columns; ++j) columns.push_back({j});
  const Numbers weights(twins.rows, 1);
  CHECK(!gram(twins.matrix, columns, {.weights = weights, .is_due = [] { return true; }}));
}

}  // namespace sparsefit::test
