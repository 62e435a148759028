#include "runtime/cluster.hpp"

namespace sparsefit {

Cluster& Cluster::alone() {
  static Cluster stateless;
  return stateless;
}

std::vector<std::uint64_t> Cluster::counts(std::uint64_t own) {
  std::vector<double> all(size());
  all[rank()] = static_cast<double>(own);
  sum(all);
  return {all.begin(), all.end()};
}

}  // namespace sparsefit
