#pragma once

#include <optional>
#include <random>

#include "data/dataset.hpp"

namespace sparsefit {

/// Each row's part, such that groups stay whole and each part gets near its share of every class's weighted rows.
/// Empty if fewer groups have a weight than there are parts.
std::optional<Buffer<std::int16_t>> deal_groups(const Dataset& data, bool by_class, std::span<const double> shares,
                                                std::mt19937_64& random);

}  // namespace sparsefit
