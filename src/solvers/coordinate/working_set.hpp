#pragma once

#include "backend/operations/parameter_operations.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

struct WorkingSet {
  Buffer<std::size_t> parameters;  ///< class by class, so that a sweep finds one class's margins in the cache
  bool is_complete;                ///< no weight that wants to move was left out
};

/// The weights that are neither zero nor at a limit, and of the others those that are pulled away hardest. It takes
/// only as many of those as there are of the first kind, or `least_newcomers`, so that the set about doubles. If
/// they are few, it adds some that are nearly pulled away, each of which would else cost a further step.
WorkingSet choose_working_set(const CoordinateFacts& at, const double* parameters, const double* gradient,
                              std::size_t least_newcomers);

}  // namespace sparsefit
