#pragma once

#include <span>

#include "backend/backend.hpp"

namespace sparsefit::cpu {

// The CPU's versions of the Backend calls with the same names.
double sum(std::span<const double> values);
double sum(std::span<const float> values);
void dots(std::span<const DotPair> pairs, std::span<double> results);
void combine(std::span<const Summand> terms, Span out);
void column_sums(ConstSpan factors, ConstSpan table, Span sums);

}  // namespace sparsefit::cpu
