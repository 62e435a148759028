#include <iostream>
#include <sparsefit/sparsefit.hpp>

int main() {
  const std::vector<std::uint64_t> offsets{0, 1, 3, 4};
  const std::vector<std::uint32_t> columns{0, 0, 1, 1};
  const sparsefit::SparseView x{3, 2, offsets.data(), columns.data()};  // without values, all are 1
  std::vector<double> labels{1, 1, 0}, chances(3);
  const sparsefit::Fit fit = sparsefit::fit({}, {x, labels}, {.penalty = {.c = 10}});
  sparsefit::predict({}, fit.model, x, chances);
  std::cout << name_of(fit.status) << ' ' << chances[0] << '\n';
}
