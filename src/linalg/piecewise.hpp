#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/compensated.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

/// The elements in one task of an array loop.
constexpr std::size_t kPiece = std::size_t{1} << 14;

inline std::size_t rows_per_piece(std::size_t width) { return divide_up(kPiece, width); }

/// Calls body(begin, end, sums) on fixed pieces, then joins their sums in order.
template <class Body>
void sum_pieces(std::size_t count, std::size_t piece, std::size_t work, std::span<double> results, const Body& body) {
  const std::size_t width = results.size();
  std::vector<CompensatedSum> partial(divide_up(count, piece) * width);
  parallel_pieces(count, piece, work,
                  [&](std::size_t begin, std::size_t end) { body(begin, end, &partial[begin / piece * width]); });
  for (std::size_t k = 0; k < width; ++k) {
    CompensatedSum total;
    for (std::size_t at = k; at < partial.size(); at += width) total.add(partial[at]);
    results[k] = total.value();
  }
}

}  // namespace sparsefit
