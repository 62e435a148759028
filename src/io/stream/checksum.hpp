#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/checksum.hpp"
#include "base/message.hpp"
#include "data/dataset.hpp"

namespace sparsefit {

/// Of the rows, labels, weights and offsets, whatever file format they came from.
std::uint64_t checksum_data(const Dataset& data, std::uint64_t seed);

/// Of a file's bytes. Throws InputError.
std::uint64_t checksum_file(const std::string& path, std::uint64_t seed);

}  // namespace sparsefit
