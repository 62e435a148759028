#include "backend/adam/gradient_exchange.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

RowSparseGradient add(const RowSparseGradient& a, const RowSparseGradient& b, std::size_t outputs) {
  RowSparseGradient sum;
  std::ranges::set_union(a.columns, b.columns, std::back_inserter(sum.columns));
  sum.occurrences.resize(sum.columns.size());
  sum.sums.resize(sum.columns.size() * outputs);
  for (const RowSparseGradient* part : {&a, &b}) {
    for (std::size_t from = 0, to = 0; from < part->columns.size(); ++from) {
      while (sum.columns[to] != part->columns[from]) ++to;
      sum.occurrences[to] += part->occurrences[from];
      for (std::size_t k = 0; k < outputs; ++k) sum.sums[to * outputs + k] += part->sums[from * outputs + k];
    }
  }
  return sum;
}

}  // namespace

RowSparseGradient exchange_gradients(Cluster& cluster, const GradientView& own, std::span<double> totals) {
  std::string message;
  pack(message, own.columns);
  pack(message, own.occurrences);
  pack(message, own.sums);
  pack(message, totals);
  std::ranges::fill(totals, 0);
  std::vector<RowSparseGradient> parts;
  for (const std::string& received : cluster.gather(message)) {
    std::string_view rest = received;
    parts.push_back({unpack<std::uint32_t>(rest), unpack<std::uint32_t>(rest), unpack<double>(rest)});
    std::ranges::transform(totals, unpack<double>(rest), totals.begin(), std::plus<>());
  }
  // Pairwise, so that the work grows with the logarithm of the number of ranks.
  for (std::size_t stride = 1; stride < parts.size(); stride *= 2) {
    for (std::size_t at = 0; at + stride < parts.size(); at += 2 * stride)
      parts[at] = add(parts[at], parts[at + stride], totals.size());
  }
  return std::move(parts[0]);
}

}  // namespace sparsefit
