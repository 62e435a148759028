#pragma once

#include <cstdint>
#include <string_view>

namespace sparsefit {

/// The bytes that `ulimit -v` allows; UINT64_MAX if it is not set.
std::uint64_t address_limit();

/// The bytes that --memory names, or for empty text the least of the machine's memory, the container's limit and
/// `ulimit -v`. Throws UsageError for text that is not a size.
std::uint64_t memory_limit(std::string_view setting);

}  // namespace sparsefit
