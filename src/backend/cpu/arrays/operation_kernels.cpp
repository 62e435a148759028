#include "backend/cpu/arrays/operation_kernels.hpp"

#include "linalg/dispatch.hpp"
#include "linalg/piecewise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/arrays/operation_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

constexpr std::size_t kBlock = 256;

/// Runs elements [begin, end) a block at a time: the compiler vectorises the operation, which leaves its
/// terms in the cache for the compensated sums.
template <class Op, bool kLacksLimits = false>
void run_range(Op operation, std::size_t begin, std::size_t end, CompensatedSum* totals, double* maxima) {
  // Absent limits get a loop of their own. A masked load from a null pointer costs some processors a hundred cycles.
  if constexpr (kLacksLimits) {
    operation.at.lower = nullptr;
  } else if constexpr (std::is_base_of_v<ParameterOperation, Op>) {
    if (operation.at.lower == nullptr) return run_range<Op, true>(operation, begin, end, totals, maxima);
  }
  using Result = decltype(operation(0, 0));
  const std::size_t width = operation.extent().width;
  std::array<std::array<double, kBlock>, Result::kCount> terms;
  const auto keep = [&](const Result& result, std::size_t place) {
    for (std::size_t t = 0; t != Result::kCount; ++t) terms[t][place] = result.value[t];
  };
  for (; begin < end; begin += kBlock) {
    const std::size_t size = std::min(kBlock, end - begin);
    if (width == 1) {
#pragma GCC ivdep
      for (std::size_t i = 0; i < size; ++i) keep(operation(begin + i, begin + i), i);
    } else {
      for (std::size_t row = begin / width, done = 0; done < size; ++row) {
        const std::size_t stop = std::min(size, (row + 1) * width - begin);
#pragma GCC ivdep
        for (std::size_t i = done; i < stop; ++i) keep(operation(row, begin + i), i);
        done = stop;
      }
    }
    for (std::size_t t = 0; t != Result::kSums; ++t) {
      LaneSum sum;
      for_lanes(0, size, [&](std::size_t i, std::size_t count) { sum.add(load(&terms[t][i], count)); });
      sum.add_to(totals[t]);
    }
    for (std::size_t t = Result::kSums; t != Result::kCount; ++t) {
      Lanes top = all(maxima[t]);
      for_lanes(0, size, [&](std::size_t i, std::size_t count) { top = hn::Max(top, load(&terms[t][i], count)); });
      maxima[t] = hn::GetLane(hn::MaxOfLanes(kTag, top));
    }
  }
}

void run_any(const Operation& operation, std::size_t begin, std::size_t end, CompensatedSum* totals, double* maxima) {
  std::visit(
      [&](const auto& typed) {
        with_formulas(typed, [&](const auto& bound) { run_range(bound, begin, end, totals, maxima); });
      },
      operation);
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit::cpu {

OperationSums run(const Operation& operation) {
  const auto [count, work] = std::visit(
      [](const auto& typed) {
        return std::pair(typed.extent().rows * typed.extent().width, typed.extent().rows * typed.at.outputs);
      },
      operation);
  OperationSums results{};
  if (count == 0) return results;
  const std::size_t piece = rows_per_piece(work / count);
  std::vector<OperationSums> maxima(divide_up(count, piece));
  sum_pieces(count, piece, 2 * work, results, [&](std::size_t begin, std::size_t end, CompensatedSum* totals) {
    SPARSEFIT_BEST(run_any)(operation, begin, end, totals, maxima[begin / piece].data());
  });
  for (const OperationSums& found : maxima) {
    for (std::size_t t = 0; t < kMostTerms; ++t) results[t] = found[t] > 0 ? larger(results[t], found[t]) : results[t];
  }
  return results;
}

}  // namespace sparsefit::cpu
#endif
