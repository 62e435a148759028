// Times the GPU kernels on a data file over a range of tuning constants, and prints one JSON object per line.
#include <iostream>

#include "bench/gpu_sweep.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: sparsefit-gpu-sweep DATA REPEATS\n";
    return 2;
  }
  try {
    sparsefit::bench::sweep_gpu(argv[1], std::stoi(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
