#include "analysis/search/group_dealer.hpp"

#include <bit>
#include <numeric>
#include <unordered_map>

#include "base/random.hpp"

namespace sparsefit {
namespace {

struct Group {
  std::span<const std::uint64_t> rows;
  std::uint64_t size;  ///< of those with a weight
};

/// `order` receives the rows, group by group. Large groups come first, since only small ones can even the parts out.
std::vector<Group> find_groups(const Dataset& data, Buffer<std::uint64_t>& order, std::mt19937_64& random) {
  std::iota(order.begin(), order.end(), std::uint64_t{0});
  std::ranges::stable_sort(order, {}, [&](std::uint64_t row) { return data.groups[row]; });
  std::vector<Group> groups;
  for (std::size_t at = 0, first = 0, size = 0; at < order.size(); ++at) {
    const std::uint64_t key = data.groups[order[at]];
    size += data.weight(order[at]) > 0 ? 1 : 0;
    if (key != kNoGroup && at + 1 < order.size() && data.groups[order[at + 1]] == key) continue;
    if (size > 0) groups.push_back({{&order[first], at + 1 - first}, std::exchange(size, 0)});
    first = at + 1;
  }
  // By first row, so that the deal does not depend on how the groups are spelled.
  std::ranges::sort(groups, {}, [](const Group& group) { return group.rows[0]; });
  shuffle(std::span(groups), random);
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return std::bit_width(group.size); });
  return groups;
}

std::unordered_map<std::uint64_t, std::uint64_t> last_rows_of_groups(const Dataset& data) {
  std::unordered_map<std::uint64_t, std::uint64_t> last_rows;
  for (std::size_t row = 0; row < data.groups.size(); ++row) {
    if (data.weight(row) > 0 && data.groups[row] != kNoGroup) last_rows[data.groups[row]] = row;
  }
  return last_rows;
}

}  // namespace

std::size_t count_groups(const Dataset& data) {
  std::size_t loners = 0;
  for (std::size_t row = 0; row < data.matrix.rows; ++row)
    loners += data.weight(row) > 0 && data.groups[row] == kNoGroup ? 1 : 0;
  return loners + last_rows_of_groups(data).size();
}

std::vector<std::uint64_t> cuts_between_groups(const Dataset& data) {
  const auto last_rows = last_rows_of_groups(data);
  std::vector<std::uint64_t> cuts;
  for (std::uint64_t row = 0, rank = 0, reach = 0; row < data.matrix.rows; ++row) {
    if (data.weight(row) == 0) continue;
    if (rank++ > 0 && row > reach) cuts.push_back(rank - 1);
    if (!data.groups.empty() && data.groups[row] != kNoGroup) reach = std::max(reach, last_rows.at(data.groups[row]));
  }
  return cuts;
}

Buffer<std::int16_t> deal_groups(const Dataset& data, bool by_class, std::span<const double> shares,
                                 std::mt19937_64& random) {
  Buffer<std::uint64_t> order(data.matrix.rows);
  const std::vector<Group> groups = find_groups(data, order, random);
  const std::size_t parts = shares.size();
  const auto class_of = [&](std::uint64_t row) { return by_class ? data.label_set.index_of(data.labels[row]) : 0; };
  std::vector<double> totals(by_class ? data.label_set.distinct.size() : 1);
  for (const std::uint64_t row : order) totals[class_of(row)] += data.weight(row) > 0 ? 1 : 0;

  auto part_of = Buffer<std::int16_t>::zeros(data.matrix.rows);
  std::vector<double> loads(totals.size() * parts);  // per class and part, the share of the class that it has
  std::vector<double> own(totals.size());
  std::vector<std::uint64_t> sizes(parts);
  std::vector<std::size_t> classes;
  for (std::size_t index = 0, empty = parts; index < groups.size(); ++index) {
    classes.clear();
    for (const std::uint64_t row : groups[index].rows) {
      if (data.weight(row) == 0) continue;
      const std::size_t k = class_of(row);
      if (own[k] == 0) classes.push_back(k);
      own[k] += 1 / totals[k];
    }
    // The group goes where it adds least to the sum of load² / share.
    std::tuple<double, std::uint64_t, std::size_t> best{INFINITY, 0, 0};
    for (std::size_t part = 0; part < parts; ++part) {
      double cost = 0;
      for (const std::size_t k : classes) cost += (2 * loads[k * parts + part] + own[k]) * own[k] / shares[part];
      if (sizes[part] == 0 || groups.size() - index > empty) best = std::min(best, {cost, sizes[part], part});
    }
    const std::size_t part = std::get<2>(best);
    empty -= sizes[part] == 0 ? 1 : 0;
    sizes[part] += groups[index].size;
    for (const std::size_t k : classes) loads[k * parts + part] += std::exchange(own[k], 0);
    for (const std::uint64_t row : groups[index].rows) part_of[row] = static_cast<std::int16_t>(part);
  }
  return part_of;
}

}  // namespace sparsefit
