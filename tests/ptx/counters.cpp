#include "ptx/counters.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace ptx {
namespace {

struct PrintedCounters : Counters {
  ~PrintedCounters() {
    if (std::getenv("PTXSIM_COUNTS") == nullptr) return;
    std::fprintf(stderr,
                 "counts: device=%d launches=%" PRIu64 " uploaded=%" PRIu64 " downloaded=%" PRIu64 " peak=%" PRIu64
                 " instructions=%" PRIu64 " slots=%" PRIu64 "\n",
                 device, launches, uploaded_bytes, downloaded_bytes, peak_bytes, instructions, lane_slots);
  }
};

}  // namespace

Counters& counters() {
  static PrintedCounters all;
  return all;
}

}  // namespace ptx
