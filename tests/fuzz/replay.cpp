// Stands in for libFuzzer: gives a target each named file, whole and then cut short at every length.
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "fuzz/harness.hpp"

int main(int argc, char** argv) {
  for (const char* path : std::span(argv + 1, argv + argc)) {
    std::cout << path << '\n' << std::flush;
    std::ifstream file(path, std::ios::binary);
    if (!file) return 1;
    const std::vector<std::uint8_t> bytes{std::istreambuf_iterator<char>(file), {}};
    for (std::size_t size = bytes.size() + 1; size-- > 0;) LLVMFuzzerTestOneInput(bytes.data(), size);
  }
  return argc > 1 ? 0 : 1;
}
