#pragma once

#include <random>

#include "data/dataset.hpp"

namespace sparsefit {

/// Those with a weight. A row without a group is one of its own.
std::size_t count_groups(const Dataset& data);

/// The numbers of weighted rows, from 1 and below all, after which the file can be cut without parting a group.
std::vector<std::uint64_t> cuts_between_groups(const Dataset& data);

/// Each row's part, such that groups stay whole and each part gets near its share of every class's weighted rows.
/// There must be a group for each part.
Buffer<std::int16_t> deal_groups(const Dataset& data, bool by_class, std::span<const double> shares,
                                 std::mt19937_64& random);

}  // namespace sparsefit
