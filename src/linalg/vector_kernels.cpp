#include "linalg/vector_kernels.hpp"

#include "linalg/dispatch.hpp"
#include "linalg/piecewise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/vector_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// Adds term(index, count) over a range. Two chains hide the latency of the additions.
template <class MakeTerm>
HWY_INLINE void accumulate(std::size_t begin, std::size_t end, CompensatedSum& total, const MakeTerm& term) {
  LaneSum even;
  LaneSum odd;
  for (; begin + 2 * kLanes <= end; begin += 2 * kLanes) {
    even.add(term(begin, kLanes));
    odd.add(term(begin + kLanes, kLanes));
  }
  for_lanes(begin, end, [&](std::size_t i, std::size_t count) { even.add(term(i, count)); });
  even.add_to(total);
  odd.add_to(total);
}

void sum_range(const double* values, std::size_t begin, std::size_t end, CompensatedSum* total) {
  accumulate(begin, end, *total, [&](std::size_t i, std::size_t count) { return load(values + i, count); });
}

void dots_range(std::span<const DotPair> pairs, std::size_t begin, std::size_t end, CompensatedSum* totals) {
  // Blocks keep an operand that several pairs share in the cache.
  constexpr std::size_t kBlock = 4096;
  for (; begin < end; begin += kBlock) {
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const double* left = pairs[pair].left.data();
      const double* right = pairs[pair].right.data();
      accumulate(begin, std::min(end, begin + kBlock), totals[pair],
                 [&](std::size_t i, std::size_t count) { return load(left + i, count) * load(right + i, count); });
    }
  }
}

void combine_range(std::span<const Summand> terms, std::size_t begin, std::size_t end, double* out) {
  constexpr std::size_t kVectors = 8;
  for (; begin + kVectors * kLanes <= end; begin += kVectors * kLanes) {
    std::array<Lanes, kVectors> sums;
    for (Lanes& sum : sums) sum = all(0);
    for (const Summand& term : terms) {
      const double* source = term.vector.data() + begin;
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(all(term.factor), load(source + v * kLanes), sums[v]);
      }
    }
    for (std::size_t v = 0; v < kVectors; ++v) store(sums[v], out + begin + v * kLanes);
  }
  for_lanes(begin, end, [&](std::size_t i, std::size_t count) {
    Lanes sum = all(0);
    for (const Summand& term : terms) sum = hn::MulAdd(all(term.factor), load(term.vector.data() + i, count), sum);
    store(sum, out + i, count);
  });
}

void column_sums_range(const double* factors, const double* table, std::size_t width, std::size_t begin,
                       std::size_t end, CompensatedSum* totals) {
  // A wide table is read across in blocks of rows that stay in the cache.
  const std::size_t block = width > kLanes ? 16 : end - begin;
  std::vector<double> highs(width + kLanes);
  std::vector<double> lows(width + kLanes);
  for (; begin < end; begin += block) {
    for_lanes(0, width, [&](std::size_t k, std::size_t count) {
      LaneSum sum;
      sum.high = load(&highs[k]);
      sum.low = load(&lows[k]);
      for (std::size_t row = begin; row < std::min(begin + block, end); ++row)
        sum.add(all(factors == nullptr ? 1 : factors[row]) * load(table + row * width + k, count));
      store(sum.high, &highs[k]);
      store(sum.low, &lows[k]);
    });
  }
  for (std::size_t k = 0; k < width; ++k) totals[k] = {highs[k], lows[k]};
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit::linalg {

double sum(std::span<const double> values) {
  double result = 0;
  sum_pieces(values.size(), kPiece, values.size(), {&result, 1}, [&](auto begin, auto end, CompensatedSum* total) {
    SPARSEFIT_BEST(sum_range)(values.data(), begin, end, total);
  });
  return result;
}

double sum(std::span<const float> values) {
  double result = 0;
  sum_pieces(values.size(), kPiece, values.size(), {&result, 1}, [&](auto begin, auto end, CompensatedSum* total) {
    const std::vector<double> widened(values.data() + begin, values.data() + end);
    SPARSEFIT_BEST(sum_range)(widened.data(), 0, widened.size(), total);
  });
  return result;
}

void dots(std::span<const DotPair> pairs, std::span<double> results) {
  const std::size_t size = pairs.front().left.size();
  sum_pieces(size, kPiece, size * pairs.size(), results, [&](auto begin, auto end, CompensatedSum* totals) {
    SPARSEFIT_BEST(dots_range)(pairs, begin, end, totals);
  });
}

void combine(std::span<const Summand> terms, Span out) {
  parallel_pieces(out.size(), kPiece, out.size() * std::max<std::size_t>(terms.size(), 1),
                  [&](auto begin, auto end) { SPARSEFIT_BEST(combine_range)(terms, begin, end, out.data()); });
}

void column_sums(ConstSpan factors, ConstSpan table, Span sums) {
  const std::size_t width = sums.size();
  if (width == 1 && factors.empty()) {
    sums[0] = sum(table);
  } else if (width == 1) {
    dots(std::array{DotPair{table, factors}}, sums);
  } else {
    const std::size_t piece = std::max<std::size_t>(rows_per_piece(width), 64);
    sum_pieces(table.size() / width, piece, table.size(), sums, [&](auto begin, auto end, CompensatedSum* totals) {
      SPARSEFIT_BEST(column_sums_range)(factors.empty() ? nullptr : factors.data(), table.data(), width, begin, end,
                                        totals);
    });
  }
}

}  // namespace sparsefit::linalg
#endif
