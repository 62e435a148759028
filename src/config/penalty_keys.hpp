#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace sparsefit {

/// The keys of one way to give the penalty. The two ways are never mixed.
struct PenaltySpelling {
  std::array<const char*, 2> keys;

  /// `holder` is a JSON object or a set of keys.
  template <class Holder>
  [[nodiscard]] bool is_in(const Holder& holder) const {
    return std::ranges::any_of(keys, [&](const char* key) { return holder.contains(key); });
  }
  template <class Holder>
  void erase_from(Holder& holder) const {
    for (const char* key : keys) holder.erase(key);
  }
};

constexpr PenaltySpelling kPenaltyByStrength{{"C", "l1_ratio"}};
constexpr PenaltySpelling kDirectPenalty{{"l1", "l2"}};
constexpr std::string_view kUseOnePenaltySpelling = "Use either ‹C› with ‹l1_ratio›, or ‹l1› with ‹l2›.";

}  // namespace sparsefit
