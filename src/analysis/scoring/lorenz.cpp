#include "analysis/scoring/lorenz.hpp"

#include <algorithm>
#include <cmath>

namespace sparsefit {

Experience Experience::of_count(double margin, double offset, double label, double weight, double exposure_power) {
  if (exposure_power != 0) weight *= std::exp(-exposure_power * offset);
  return {weight * std::exp(offset), weight * label, weight * std::exp(margin)};
}

void Lorenz::add(const Experience& row) {
  if (!(row.exposure > 0 && std::isfinite(row.exposure + row.expected))) return;
  rows_.push_back(row);
  total_.add(row);
}

void Lorenz::join_ties() {
  // Rates this near differ only by the rounding of their offsets.
  constexpr double kSameRate = 1 + 1e-12;
  const auto rate_of = [](const Experience& row) { return row.expected / row.exposure; };
  std::ranges::sort(rows_, {}, rate_of);
  std::size_t kept = 0;
  double rate = -1;
  for (const Experience row : rows_) {
    if (rate_of(row) <= kSameRate * rate) {
      rows_[kept - 1].add(row);
    } else {
      rate = rate_of(rows_[kept++] = row);
    }
  }
  rows_.resize(kept);
}

std::vector<Experience> Lorenz::parts(std::size_t most) {
  join_ties();
  std::vector<Experience> found;
  double before = 0;
  double last_part = -1;
  for (const Experience& row : rows_) {
    const double part = std::floor((before + row.exposure / 2) / total_.exposure * static_cast<double>(most));
    if (std::exchange(last_part, part) != part) found.emplace_back();
    found.back().add(row);
    before += row.exposure;
  }
  return found;
}

std::optional<double> Lorenz::gini() {
  if (!(total_.actual > 0)) return std::nullopt;
  join_ties();
  double area = 0;
  double before = 0;
  for (const Experience& row : rows_) {
    area += row.exposure / total_.exposure * (before + row.actual / 2) / total_.actual;
    before += row.actual;
  }
  return 1 - 2 * area;
}

}  // namespace sparsefit
