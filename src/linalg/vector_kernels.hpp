#pragma once

#include <cstddef>
#include <span>

namespace sparsefit {

// A back end's may point into device memory, which only it dereferences.
using Span = std::span<double>;
using ConstSpan = std::span<const double>;

struct DotPair {
  ConstSpan left;
  ConstSpan right;
};

struct Summand {
  double factor;
  ConstSpan vector;
};

/// The most pairs or terms in one call.
constexpr std::size_t kMostOperands = 96;

namespace linalg {

// Compensated, parallel, and in host memory. Backend has the same calls for any device.
double sum(std::span<const double> values);
double sum(std::span<const float> values);
void dots(std::span<const DotPair> pairs, std::span<double> results);
void combine(std::span<const Summand> terms, Span out);
void column_sums(ConstSpan factors, ConstSpan table, Span sums);

}  // namespace linalg
}  // namespace sparsefit
