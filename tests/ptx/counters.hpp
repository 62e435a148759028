#pragma once

#include <cstdint>

namespace ptx {

/// Every runtime call so far, CUB's included.
struct Counters {
  std::uint64_t launches = 0;
  std::uint64_t allocations = 0;
  std::uint64_t uploads = 0;
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t waits = 0;  ///< copies to the host, and synchronisations
};

Counters& counters();

}  // namespace ptx
