#include <benchmark/benchmark.h>

#include <filesystem>
#include <numeric>

#include "backend/cpu/cpu_backend.hpp"
#include "bench/kernel_benchmarks.hpp"
#include "io/rows/dataset_reader.hpp"
#include "linalg/vector_kernels.hpp"
#include "runtime/parallel.hpp"

#ifdef __x86_64__
#define WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WIDEST_VECTORS
#endif

namespace sparsefit::bench {
namespace {

constexpr std::size_t kPiece = std::size_t{1} << 16;

WIDEST_VECTORS double plain_sum(const double* values, std::size_t count) {
  std::array<double, 16> lanes{};
  for (std::size_t at = 0; at + lanes.size() <= count; at += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += values[at + lane];
  }
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

WIDEST_VECTORS unsigned char parity(const unsigned char* bytes, std::size_t count) {
  unsigned char result = 0;
  for (std::size_t at = 0; at < count; ++at) result ^= bytes[at];
  return result;
}

/// Reads the bytes once, on every thread.
void stream(const void* start, std::size_t bytes) {
  parallel_pieces(bytes, 8 * kPiece, bytes, [&](std::size_t begin, std::size_t end) {
    benchmark::DoNotOptimize(parity(static_cast<const unsigned char*>(start) + begin, end - begin));
  });
}

template <class Work>
void add(const std::string& name, const Work& work) {
  benchmark::RegisterBenchmark(name.c_str(), [work](benchmark::State& state) {
    for (auto _ : state) work();
  })->UseRealTime();
}

}  // namespace

void register_sums() {
  const auto values = std::make_shared<Buffer<double>>(std::size_t{1} << 26, 0.1);
  add("sum/plain", [values] {
    parallel_pieces(values->size(), kPiece, values->size(), [&](std::size_t begin, std::size_t end) {
      benchmark::DoNotOptimize(plain_sum(values->data() + begin, end - begin));
    });
  });
  add("sum/compensated", [values] { benchmark::DoNotOptimize(linalg::sum(*values)); });
}

void register_products(const std::string& path) {
  Observer silent;
  const auto data = std::make_shared<Dataset>(read_dataset({path}, {}, silent));
  const TrainingRows rows{data->matrix, Logistic(), 1, data->labels, data->labels};
  const std::shared_ptr<Backend> backend = make_cpu_backend(rows);
  const auto weights = std::make_shared<Buffer<double>>(rows.parameter_count(), 0.5);
  const auto margins = std::make_shared<Buffer<double>>(rows.margin_count(), 0.5);
  const auto gradient = std::make_shared<Buffer<double>>(rows.parameter_count(), 0);
  const std::string name = std::filesystem::path(path).filename();
  add("forward/" + name, [=] { backend->forward(*weights, Product::margins, *margins); });
  add("backward/" + name, [=] { backend->backward(*margins, *gradient); });
  add("stream/" + name, [data] {
    const SparseView& matrix = data->matrix.sparse;
    stream(matrix.offsets, matrix.rows * sizeof(std::uint64_t));
    stream(matrix.indices, matrix.nonzeros() * sizeof(std::uint32_t));
    stream(matrix.values, matrix.nonzeros() * bytes_per_value(matrix.type));
  });
}

}  // namespace sparsefit::bench
