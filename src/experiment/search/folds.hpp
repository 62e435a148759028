#pragma once

#include "data/dataset.hpp"

namespace sparsefit {

/// Each row's fold: shuffled by the seed, then dealt class by class, so that every fold gets its share of each.
/// Throws InputError for a class with fewer weighted rows than there are folds.
Buffer<std::uint16_t> assign_folds(const Dataset& data, bool by_class, std::size_t folds, std::int64_t seed);

}  // namespace sparsefit
