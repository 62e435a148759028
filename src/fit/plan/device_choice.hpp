#pragma once

#include <memory>

#include "objective/problem/problem.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// An upper estimate of the device memory that a fit takes.
std::uint64_t device_bytes_needed(const Problem& problem, const Options& options);

/// The back end for --device. `auto` looks at the size of the work first, and touches CUDA only if that is large:
/// `gpu_passes` is how many passes over the data the fit would take on a GPU, or 0 if it should not use one.
std::unique_ptr<Backend> choose_backend(const Problem& problem, const Options& options, double gpu_passes,
                                        Observer& observer);

}  // namespace sparsefit
