#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

Cluster alone;
Cluster* current = &alone;

}  // namespace

std::vector<std::uint64_t> Cluster::counts(std::uint64_t own) {
  std::vector<double> all(size());
  all[rank()] = static_cast<double>(own);
  sum(all);
  return {all.begin(), all.end()};
}

Cluster& cluster() { return *current; }

void set_cluster(Cluster& chosen) { current = &chosen; }

}  // namespace sparsefit
