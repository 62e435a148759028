// Kernel benchmarks: sparsefit-bench [Google Benchmark's flags] [DATA...]
#include <benchmark/benchmark.h>

#include "bench/kernel_benchmarks.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  sparsefit::bench::register_sums();
  sparsefit::bench::register_batches();
  for (int index = 1; index < argc; ++index) sparsefit::bench::register_products(argv[index]);
  benchmark::RunSpecifiedBenchmarks();
}
