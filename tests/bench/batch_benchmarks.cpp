#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "backend/cpu/adam/batch_pattern.hpp"
#include "bench/kernel_benchmarks.hpp"

namespace sparsefit::bench {
namespace {

constexpr std::size_t kRowLength = 40;

/// Several different batches, so that the caches do not learn one. Skewed ids follow Zipf's law.
class Batches {
 public:
  Batches(bool skewed, std::size_t features, std::size_t nonzeros)
      : row_values(nonzeros / kRowLength, 0.5), rows_(std::max<std::size_t>(2 * nonzeros, 1'000'000) / kRowLength) {
    std::iota(rows_.begin(), rows_.end(), 0);
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> unit;
    matrix.columns = features;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::size_t first = matrix.indices.size();
      while (matrix.indices.size() < first + kRowLength) {
        const auto size = static_cast<double>(features);
        const auto id = static_cast<std::uint32_t>(skewed ? std::pow(size, unit(random)) - 1 : size * unit(random));
        if (std::count(matrix.indices.begin() + first, matrix.indices.end(), id) == 0) matrix.indices.push_back(id);
      }
      matrix.offsets.push_back(matrix.indices.size());
    }
  }

  std::span<const std::uint64_t> next() {
    first_ = (first_ + row_values.size()) % rows_.size();
    return std::span(rows_).subspan(first_, row_values.size());
  }

  SparseMatrix matrix;
  std::vector<double> row_values;

 private:
  std::vector<std::uint64_t> rows_;
  std::size_t first_ = 0;
};

/// The textbook way, which costs O(features): flag the touched ones and number them by a prefix sum.
void flags_and_prefix_sum(Batches& batches, Buffer<std::uint32_t>& places, RowSparseGradient& gradient) {
  const SparseView matrix = batches.matrix.view();
  const auto rows = batches.next();
  std::ranges::fill(places, 0);
  for (const auto row : rows) matrix.for_each_in_row(row, [&](std::uint32_t column, double) { places[column] = 1; });
  std::inclusive_scan(places.begin(), places.end(), places.begin());
  gradient.columns.resize(places.end()[-1]);
  gradient.sums.assign(gradient.columns.size(), 0);
  gradient.occurrences.assign(gradient.columns.size(), 0);
  for (std::size_t position = 0; position < rows.size(); ++position) {
    matrix.for_each_in_row(rows[position], [&](std::uint32_t column, double value) {
      const std::size_t place = places[column] - 1;
      gradient.columns[place] = column;
      gradient.sums[place] += value * batches.row_values[position];
      ++gradient.occurrences[place];
    });
  }
}

void register_case(bool skewed, std::size_t features, std::size_t nonzeros) {
  const auto batches = std::make_shared<Batches>(skewed, features, nonzeros);
  const auto name = [&](std::string_view kind) {
    return fmt::format("batch/{}/{}/{}/{}", kind, skewed ? "skewed" : "uniform", features, nonzeros);
  };
  // One table per size serves every case, since it is large.
  static std::map<std::size_t, Buffer<std::uint32_t>> places_by_size;
  auto* places = &places_by_size.try_emplace(features, features, 0).first->second;
  benchmark::RegisterBenchmark(name("prefix").c_str(), [=](benchmark::State& state) {
    RowSparseGradient gradient;
    flags_and_prefix_sum(*batches, *places, gradient);
    for (auto _ : state) flags_and_prefix_sum(*batches, *places, gradient);
  })->UseRealTime();

  const auto finder = std::make_shared<cpu::PatternFinder>(batches->matrix.view());
  using enum BackwardStrategy;
  for (const auto& kind : {std::pair("scan", scan), std::pair("sort", sort), std::pair("auto", automatic)}) {
    benchmark::RegisterBenchmark(name(kind.first).c_str(), [=](benchmark::State& state) {
      cpu::BatchPattern pattern;
      Buffer<double> sums;
      const auto run = [&] {
        finder->find(batches->next(), kind.second, pattern);
        cpu::batch_backward(pattern, batches->row_values.data(), 1, sums);
      };
      for (std::size_t warmed = 0; warmed < 1'000'000; warmed += nonzeros) run();
      for (auto _ : state) run();
    })->UseRealTime();
  }
}

}  // namespace

void register_batches() {
  for (const bool skewed : {false, true}) {
    for (const std::size_t features : {10'000U, 100'000U, 1'000'000U, 10'000'000U, 100'000'000U}) {
      for (const std::size_t nonzeros : {1'000U, 10'000U, 100'000U, 1'000'000U}) {
        if (nonzeros != 10'000 || features == 1'000'000) register_case(skewed, features, nonzeros);
      }
    }
  }
}

}  // namespace sparsefit::bench
