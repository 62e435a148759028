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
  std::uint64_t downloaded_bytes = 0;
  std::uint64_t peak_bytes = 0;
  /// The instructions of all threads; and 32 times those of each warp's busiest lane, from one meeting to the next.
  std::uint64_t instructions = 0;
  std::uint64_t lane_slots = 0;
  int device = 0;
};

/// With PTXSIM_COUNTS in the environment, the program prints them as it ends.
Counters& counters();

}  // namespace ptx
