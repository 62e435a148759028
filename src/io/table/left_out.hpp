#pragma once

#include <cstdint>
#include <string>

namespace sparsefit {

/// The rows of a table that cannot be fitted or scored.
struct LeftOut {
  std::uint64_t no_target = 0;
  std::uint64_t no_exposure = 0;  ///< and no events
  std::uint64_t totals = 0;

  void add(const LeftOut& other) {
    no_target += other.no_target;
    no_exposure += other.no_exposure;
    totals += other.totals;
  }
};

/// "3 rows with no target and a last row of totals". Empty if there are none.
std::string describe_left_out(const LeftOut& rows);

}  // namespace sparsefit
