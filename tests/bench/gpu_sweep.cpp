#include "bench/gpu_sweep.hpp"

#include <fmt/format.h>

#include <numeric>

#include "backend/cuda/cuda_backend.hpp"
#include "base/stopwatch.hpp"
#include "io/rows/dataset_reader.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit::bench {
namespace {

/// Prints the mean time of `work` after one call to warm up. `bytes` is the least traffic that the job needs.
template <class Work>
void time_on(Backend& backend, std::string_view fields, std::uint64_t bytes, int repeats, const Work& work) {
  const Vector flag = backend.adopt(Buffer<double>(1, 0));
  Buffer<double> staging;
  work();
  backend.on_host(flag, staging);  // a copy back waits for the device
  const Stopwatch clock;
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  backend.on_host(flag, staging);
  fmt::print("{{{}, \"bytes\": {}, \"seconds\": {}}}\n", fields, bytes, clock.seconds() / repeats);
}

void sweep_products(const TrainingRows& rows, const CudaTuning& tuning, int repeats) {
  const auto backend = make_cuda_backend(rows, tuning);
  Vector weights = backend->adopt(Buffer<double>(rows.parameter_count(), 0.5));
  Vector margins = backend->allocate(rows.margin_count());
  const bool is_default =
      tuning.piece == CudaTuning().piece && tuning.entries_per_lane == CudaTuning().entries_per_lane;
  const auto fields = [&](const char* kernel) {
    return fmt::format(R"("kernel": "{}", "entries_per_lane": {}, "piece": {}, "default": {})", kernel,
                       tuning.entries_per_lane, tuning.piece, is_default);
  };
  const std::uint64_t bytes = rows.matrix.nonzeros() * (4 + bytes_per_value(rows.matrix.value_type())) +
                              8 * (rows.parameter_count() + 2 * rows.margin_count());
  time_on(*backend, fields("forward"), bytes, repeats, [&] { backend->forward(weights, Product::change, margins); });
  time_on(*backend, fields("backward"), bytes, repeats, [&] { backend->backward(margins, weights); });
}

void sweep_adam(Backend& backend, std::size_t batch_size) {
  const std::size_t rows = backend.rows().matrix.rows;
  std::vector<std::uint64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::vector<AdamStep> steps;
  for (std::size_t first = 0; first < rows; first += batch_size)
    steps.push_back({first, std::min(batch_size, rows - first), 1, 0.01});
  using enum BackwardStrategy;
  for (const auto& [name, strategy] :
       {std::pair("auto", automatic), std::pair("scan", scan), std::pair("sort", sort)}) {
    Vector weights = backend.adopt(Buffer<double>::zeros(backend.rows().parameter_count()));
    Vector moments = backend.adopt(Buffer<double>::zeros(2 * weights.size()));
    const auto engine =
        backend.adam({0.9, 0.999, 1e-8, false, std::min(batch_size, rows), strategy, {}, {}, weights, moments});
    time_on(backend, fmt::format(R"("kernel": "adam", "batch_size": {}, "backward": "{}")", batch_size, name), 0, 1,
            [&] {
              engine->begin_epoch(order);
              engine->run(steps);
            });
  }
}

}  // namespace

void sweep_gpu(const std::string& path, int repeats) {
  Observer silent;
  const Dataset data = read_dataset({path}, {}, silent);
  const Problem problem({}, data, {});
  for (const unsigned entries : {1U, 2U, 4U, 8U, 16U})
    sweep_products(problem.rows(), {.entries_per_lane = entries}, repeats);
  for (const unsigned piece : {128U, 256U, 1024U, 4096U}) sweep_products(problem.rows(), {.piece = piece}, repeats);

  const auto backend = make_cuda_backend(problem.rows());
  const Vector source = backend->adopt(Buffer<double>::zeros(data.matrix.nonzeros()));
  Vector target = backend->allocate(source.size());
  time_on(*backend, R"("kernel": "copy")", 16 * source.size(), repeats, [&] { backend->copy(source, target); });
  for (const std::size_t batch_size : {256U, 1024U, 16'384U}) sweep_adam(*backend, batch_size);
}

}  // namespace sparsefit::bench
