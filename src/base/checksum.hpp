#pragma once

#include <cstdint>
#include <string_view>

namespace sparsefit {

/// XXH3 with 64 bits. Passing one result as the next seed chains them.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace sparsefit
