#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/message.hpp"
#include "data/dataset.hpp"

namespace sparsefit {

/// XXH3 with 64 bits. Passing one result as the next seed chains them.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);

/// Of the rows, labels, weights and offsets, whatever file format they came from.
std::uint64_t checksum_data(const Dataset& data, std::uint64_t seed);

/// Of a file's bytes. Throws InputError.
std::uint64_t checksum_file(const std::string& path, std::uint64_t seed);

}  // namespace sparsefit
