#include "objective/problem/label_spread.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

namespace sparsefit {
namespace {

constexpr int kDigitBits = 8;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
/// Just under a half, so that rounding does not decide between the two middle numbers.
constexpr double kLowerHalf = 0.5 - 1e-9;

/// Keys ascend with their numbers.
std::uint64_t key_of(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}
double number_of(std::uint64_t key) { return std::bit_cast<double>((key & kSignBit) != 0 ? key ^ kSignBit : ~key); }

/// `item(row)` gives a number and its weight. The median's key is found one digit at a time, so no rows are copied or
/// sent. Empty if there is no weight.
template <class Item>
std::optional<double> weighted_median(Cluster& cluster, std::size_t rows, const Item& item) {
  std::uint64_t prefix = 0;
  double wanted = 0;  // the weight still to pass, among the keys with that prefix
  for (int shift = 64 - kDigitBits; shift >= 0; shift -= kDigitBits) {
    std::array<double, 1 << kDigitBits> sums{};
    for (std::size_t row = 0; row < rows; ++row) {
      const auto [number, weight] = item(row);
      const std::uint64_t head = key_of(number) >> shift;
      if (head >> kDigitBits == prefix) sums[head % sums.size()] += weight;
    }
    cluster.sum(sums);
    if (shift == 64 - kDigitBits) wanted = kLowerHalf * std::accumulate(sums.begin(), sums.end(), 0.0);
    std::optional<std::size_t> chosen;
    for (std::size_t digit = 0; digit < sums.size() && !(chosen && wanted <= sums[*chosen]); ++digit) {
      if (sums[digit] == 0) continue;
      wanted -= chosen ? sums[*chosen] : 0;
      chosen = digit;
    }
    if (!chosen) return std::nullopt;
    prefix = prefix << kDigitBits | *chosen;
  }
  return number_of(prefix);
}

}  // namespace

double label_spread(Cluster& cluster, std::span<const double> labels, std::span<const double> weights) {
  const auto label = [&](std::size_t row) { return std::pair(labels[row], weights[row]); };
  const double middle = weighted_median(cluster, labels.size(), label).value_or(0);
  const auto distance = [&](std::size_t row) {
    return std::pair(std::fabs(labels[row] - middle), labels[row] == middle ? 0 : weights[row]);
  };
  return weighted_median(cluster, labels.size(), distance).value_or(1);
}

}  // namespace sparsefit
